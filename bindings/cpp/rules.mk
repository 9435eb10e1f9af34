CPP_BUILD := build/tests/cpp

.PHONY: test-cpp lint-cpp

# The installation is made under one name and used under another, so a path that was baked in leads nowhere.
test-cpp:
	rm -rf $(CPP_BUILD)/installed $(CPP_BUILD)/moved
	$(MAKE) --no-print-directory install DESTDIR= PREFIX="$(CURDIR)/$(CPP_BUILD)/installed"
	mv $(CPP_BUILD)/installed $(CPP_BUILD)/moved
	cmake -S bindings/cpp/tests -B $(CPP_BUILD)/cmake -DCMAKE_PREFIX_PATH="$(CURDIR)/$(CPP_BUILD)/moved" \
	    -DCMAKE_CXX_FLAGS="$(STRICT) $(SANITIZE)"
	cmake --build $(CPP_BUILD)/cmake --parallel 2
	cd $(CPP_BUILD)/cmake && ctest --output-on-failure

lint-cpp:
	$(CXX) -std=c++17 $(STRICT) -fsyntax-only -Iinclude -Ibindings/cpp/include examples/cpp/*.cpp
