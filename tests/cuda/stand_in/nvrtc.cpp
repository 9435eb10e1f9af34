// NVRTC's interface over the host's compiler. Each source becomes a shared library, which is kept under its hash.
//
// The build defines COMPILER, the command, and FOLDER, where they are kept.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>

enum nvrtcResult {
    NVRTC_SUCCESS = 0,
    NVRTC_ERROR_INVALID_INPUT = 3,
    NVRTC_ERROR_INVALID_OPTION = 5,
    NVRTC_ERROR_COMPILATION = 6,
};

using nvrtcProgram = struct _nvrtcProgram*;

struct _nvrtcProgram {
    std::string source, log, cubin, ptx;
};

namespace {

constexpr int ARCHITECTURES[] = {75, 80, 86, 89, 90, 100, 120};

// The source, and an export for each line that starts with `KERNEL name(`.
std::string for_the_host(const std::string& source) {
    const std::string mark = "KERNEL ";
    std::istringstream lines(source);
    std::string text = "#include \"built_ins.hpp\"\n#line 1\n" + source + "\n";
    for (std::string line; std::getline(lines, line);) {
        if (line.rfind(mark, 0) != 0) continue;
        text += "STAND_IN_KERNEL(" + line.substr(mark.size(), line.find('(') - mark.size()) + ")\n";
    }
    return text;
}

// The library's path, or nothing if the compiler has left its reasons in `log`.
std::string build(const std::string& text, std::string& log) {
    const std::string stem = FOLDER "/" + std::to_string(std::hash<std::string>()(text)), library = stem + ".so";
    const int lock = open((stem + ".lock").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0666);
    flock(lock, LOCK_EX);
    bool is_built = access(library.c_str(), R_OK) == 0;
    if (!is_built) {
        std::ofstream(stem + ".cpp") << text;
        const std::string command = COMPILER " '" + stem + ".cpp' -o '" + stem + ".new' -lm >'" + stem + ".log' 2>&1";
        is_built = std::system(command.c_str()) == 0 && std::rename((stem + ".new").c_str(), library.c_str()) == 0;
        std::getline(std::ifstream(stem + ".log"), log, '\0');
    }
    flock(lock, LOCK_UN), close(lock);
    return is_built ? library : "";
}

nvrtcResult size_of(const std::string& text, std::size_t* size) { return *size = text.size() + 1, NVRTC_SUCCESS; }

nvrtcResult copy(const std::string& text, char* out) { return std::strcpy(out, text.c_str()), NVRTC_SUCCESS; }

}  // namespace

extern "C" {

// No real release has this version, so that what a host keeps from it cannot be mistaken for a real one's.
nvrtcResult nvrtcVersion(int* major, int* minor) { return *major = 12, *minor = 99, NVRTC_SUCCESS; }

nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return *count = std::size(ARCHITECTURES), NVRTC_SUCCESS; }

nvrtcResult nvrtcGetSupportedArchs(int* out) {
    return std::copy(std::begin(ARCHITECTURES), std::end(ARCHITECTURES), out), NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int headers, const char* const*,
                               const char* const*) {
    if (!source || headers != 0) return NVRTC_ERROR_INVALID_INPUT;
    return *program = new _nvrtcProgram{source, "", "", ""}, NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) { return delete *program, *program = nullptr, NVRTC_SUCCESS; }

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
    int real = 0, virtual_only = 0;
    for (int at = 0; at < count; ++at) {
        if (std::sscanf(options[at], "--gpu-architecture=sm_%d", &real) != 1 &&
            std::sscanf(options[at], "--gpu-architecture=compute_%d", &virtual_only) != 1 &&
            std::strcmp(options[at], "--std=c++17") != 0) {
            return NVRTC_ERROR_INVALID_OPTION;
        }
    }
    const int architecture = std::max(real, virtual_only);
    if (!std::count(std::begin(ARCHITECTURES), std::end(ARCHITECTURES), architecture))
        return NVRTC_ERROR_INVALID_OPTION;
    const std::string library = build(for_the_host(program->source), program->log);
    if (library.empty()) return NVRTC_ERROR_COMPILATION;
    program->ptx = "stand-in ptx " + std::to_string(architecture) + " " + library;
    program->cubin = real ? "stand-in cubin " + std::to_string(architecture) + " " + library : "";
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, std::size_t* size) { return size_of(program->log, size); }

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* out) { return copy(program->log, out); }

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, std::size_t* size) { return size_of(program->ptx, size); }

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* out) { return copy(program->ptx, out); }

// A virtual architecture has no machine code.
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) {
    return program->cubin.empty() ? (*size = 0, NVRTC_SUCCESS) : size_of(program->cubin, size);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* out) {
    return program->cubin.empty() ? NVRTC_SUCCESS : copy(program->cubin, out);
}
}
