from .engine.circuits.circuit import Circuit as Circuit
from .engine.circuits.examples import example as example
from .engine.circuits.tabular import full_table as full_table
from .engine.circuits.variables import Variable as Variable
from .engine.circuits.variables import variables as variables
from .engine.circuits.vtree import Vtree as Vtree
from .engine.constraints.constraint import Constraint as Constraint
from .engine.constraints.lowering import violation as violation
from .engine.definability.equations import equations as equations
from .engine.definability.equations import network_polynomial as network_polynomial
from .engine.definability.verdicts import definability as definability
from .engine.errors import LimitError as LimitError
from .engine.errors import StructureError as StructureError
from .engine.errors import WorkbenchError as WorkbenchError
from .engine.errors import WorkbenchWarning as WorkbenchWarning
from .engine.learning.records import Run as Run
from .engine.learning.records import Step as Step
from .engine.learning.training import fit as fit
from .engine.learning.training import train as train
from .files.loading import load as load
from .files.tables import dataset as dataset
from .files.tables import read_table as read_table
from .panels.screen import Workbench as Workbench
from .views.draw import draw as draw

__version__: str
