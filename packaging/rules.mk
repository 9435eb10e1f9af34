# The installed libraries. Both are linked from one object in which only the names in symbols.txt are
# global, so that a host's own zstd or Rust code cannot clash with ours.
PREFIX ?= /usr/local
OBJCOPY ?= objcopy

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
SYMBOLS := $(shell cat packaging/symbols.txt)
LINKED := build/$(PROFILE)
ROOT = $(DESTDIR)$(PREFIX)

# The ABI only grows, so the 1 in the library's name never changes.
ifeq ($(shell uname -s),Darwin)
SHARED := libferrocast.1.dylib
SHARED_LINK := libferrocast.dylib
SHARED_FLAGS := -dynamiclib -install_name @rpath/$(SHARED)
SYSTEM_LIBS := -liconv -Wl,-framework,CoreFoundation
PRELINK = $(LD) -r -S $(foreach symbol,$(SYMBOLS),-u _$(symbol) -exported_symbol _$(symbol)) $< -o $@
else
SHARED := libferrocast.so.1
SHARED_LINK := libferrocast.so
# nodelete: our worker threads outlive a dlclose.
SHARED_FLAGS := -shared -Wl,-soname,$(SHARED),--as-needed,-z,defs,-z,nodelete,-z,relro,-z,now
SYSTEM_LIBS := -lpthread -lm -ldl -lrt -lutil
# ld keeps the imports of the code that it drops, even making weak ones strong, so symbols that nothing uses
# are stripped, all but the Rust names that profilers show. Rust's bitcode crashes nm with an older LLVM plugin.
PRELINK = $(LD) -r -S --gc-sections --force-group-allocation $(SYMBOLS:%=--require-defined=%) $< -o $@ && \
    $(OBJCOPY) --keep-global-symbols=packaging/symbols.txt --strip-unneeded --wildcard -K '_R*' -K '_ZN*' \
        --remove-section=.llvmbc --remove-section=.llvmcmd $@
endif
SYSTEM_LIBS += $(if $(filter lapack,$(FEATURES)),-lopenblas)

FILL := sed -e 's|@VERSION@|$(VERSION)|' -e 's|@SHARED@|$(SHARED)|' -e 's|@SYSTEM_LIBS@|$(SYSTEM_LIBS)|'

.PHONY: install cargo-build

all: $(LINKED)/libferrocast.a $(LINKED)/$(SHARED)

cargo-build:
	$(CARGO) build --locked --profile $(PROFILE) --features "$(FEATURES)"

$(ARTIFACTS)/libferrocast.a: cargo-build ;

$(LINKED)/ferrocast.o: $(ARTIFACTS)/libferrocast.a packaging/symbols.txt packaging/rules.mk
	@mkdir -p $(@D)
	@echo "prelinking $@"
	@$(PRELINK)

$(LINKED)/libferrocast.a: $(LINKED)/ferrocast.o
	$(AR) rcs $@ $<

$(LINKED)/$(SHARED): $(LINKED)/ferrocast.o
	$(CC) $(SHARED_FLAGS) $(LDFLAGS) $< $(SYSTEM_LIBS) -o $@

# -p keeps the times, so that installing again does not make every dependent project rebuild.
install: all
	install -d "$(ROOT)/bin" "$(ROOT)/include" "$(ROOT)/lib/pkgconfig" "$(ROOT)/lib/cmake/ferrocast"
	install -p "$(ARTIFACTS)/ferrocast" "$(ROOT)/bin"
	install -p -m 644 include/ferrocast.h $(wildcard bindings/cpp/include/ferrocast*.hpp) "$(ROOT)/include"
	install -p -m 644 $(LINKED)/libferrocast.a "$(ROOT)/lib"
	install -p $(LINKED)/$(SHARED) "$(ROOT)/lib"
	ln -sf $(SHARED) "$(ROOT)/lib/$(SHARED_LINK)"
	@for file in ferrocast.pc ferrocast-config.cmake ferrocast-config-version.cmake; do \
	    $(FILL) packaging/$$file.in > $(LINKED)/$$file || exit; \
	done
	install -m 644 $(LINKED)/ferrocast.pc "$(ROOT)/lib/pkgconfig"
	install -m 644 $(LINKED)/*.cmake "$(ROOT)/lib/cmake/ferrocast"
