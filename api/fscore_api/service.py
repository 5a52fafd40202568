"""What the routes of one API process share."""

from fscore_api.helpers import Helpers
from fscore_api.upkeep import Upkeep
from fscore_api.watcher import Watcher
from fscore_store.database import Database


class Service:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.helpers = Helpers(db.settings)
        self.upkeep = Upkeep(db)
        self.watcher = Watcher(db)
