"""What the routes of one API process share."""

from fscore_api.background.job_watcher import JobWatcher
from fscore_api.background.periodic_tasks import PeriodicTasks
from fscore_api.helper_processes.pool import HelperPool
from fscore_api.scoring import ModelScorer
from fscore_store.sql.database import Database


class Service:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.helpers = HelperPool(db.settings)
        self.periodic_tasks = PeriodicTasks(db)
        self.scorer = ModelScorer(db, self.helpers)
        self.watcher = JobWatcher(db)
