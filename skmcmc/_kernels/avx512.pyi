from .baseline import Logistic as Logistic
from .baseline import VectorKernels as VectorKernels
