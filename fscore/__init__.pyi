"""The public names."""

from .api import evaluate as evaluate
from .api import fit as fit
from .api import select as select
from .api import study as study
from .api import warm as warm
from .errors import InputError as InputError
from .errors import ScoringWarning as ScoringWarning
from .models.evaluation import Evaluation as Evaluation
from .models.model import Model as Model
from .models.model import load_model as load_model
from .result import Result as Result
from .selector import FeatureSelector as FeatureSelector
from .selector import RegressionSelector as RegressionSelector
from .selector import SelectionWarning as SelectionWarning
from .selector import SurvivalSelector as SurvivalSelector
from .spec import Spec as Spec
from .studies.result import StudyResult as StudyResult
from .studies.spec import StudySpec as StudySpec
from .tables.profile import ReadOptions as ReadOptions
