# The compiled packages, in CPU builds. `run` then adds the rest of pyproject.toml with pip.
name: circuit-workbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - graphviz
  - matplotlib-base
  - numba
  - numpy
  - pandas
  - pytorch-cpu
  - scikit-learn
  - scipy
  - sympy
