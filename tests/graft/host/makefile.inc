OPT = -O1
CXX = mpicxx
CXXFLAGS = $(OPT) -std=c++98 -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX
CLINKER = $(CXX)
f90 = gfortran
f90flags = $(OPT) -cpp
# As in the real host, nothing calls the CUDA runtime.
LDLIBS = -lgfortran -lcudart
# The fingerprints of this host's own four C++ routines, which do what the stock ones do.
GRAFT_ACCEPT = 07facc65f04f ea3afb1bc512 a46c8d847559 40bc351c819d
