# It needs Open MPI (Debian's openmpi-bin and libopenmpi-dev), so `make test` leaves it out.
MPICC ?= mpicc

.PHONY: test-mpi

test-mpi: stage
	@mkdir -p build/tests/mpi
	$(MPICC) -std=c99 $(STRICT) -fsyntax-only -Iinclude benches/mpi/*.c
	$(MPICC) -std=c99 $(STRICT) examples/c/mpi/train.c $$($(STAGE_ENV) pkg-config --cflags --libs ferrocast) \
	    -o build/tests/mpi/train
	$(STAGE_ENV) sh tests/mpi/example.sh "$(CURDIR)/build/tests/mpi/train" "$(STAGE)/bin/ferrocast"
