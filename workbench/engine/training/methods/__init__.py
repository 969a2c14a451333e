"""The ways to enforce constraints, a file for each. Menus, plots and papers all follow `METHODS`."""

from workbench.engine.training.methods.lagrangian import Lagrangian
from workbench.engine.training.methods.penalty import Penalty
from workbench.engine.training.methods.projected import Projected
from workbench.engine.training.methods.rebuild import Rebuild

METHODS = {method.name: method for method in (Lagrangian(), Penalty(), Projected(), Rebuild())}
