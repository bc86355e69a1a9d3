// NVRTC on the host's C++ compiler. Each part "spry/cuda_<name>" of the source gives way to its twin cpu_<name>.
#include "kernel/interface.hpp"

#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <regex.h>
#include <spawn.h>
#include <sstream>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace {

namespace fs = std::filesystem;
using std::string;

enum Status { success = 0, invalid_option = 5, compilation = 6, internal_error = 11 };

struct Program {
  string source, name, log, image, expression;
};

bool starts_with(const string &text, const string &start) { return text.rfind(start, 0) == 0; }

// The whole match and its groups, or nothing.
std::vector<string> search(const string &text, const char *pattern) {
  regex_t compiled;
  regmatch_t places[8];
  std::vector<string> groups;
  regcomp(&compiled, pattern, REG_EXTENDED);
  if (regexec(&compiled, text.c_str(), std::size(places), places, 0) == 0) {
    for (auto [start, end] : places) groups.push_back(start < 0 ? "" : text.substr(start, end - start));
  }
  regfree(&compiled);
  return groups;
}

string with_twins(const string &source) {
  const string cuda_part = "#line 1 \"spry/cuda_";
  std::istringstream lines(source);
  string result;
  bool is_replaced = false;
  for (string line; getline(lines, line);) {
    if (starts_with(line, "#line ")) is_replaced = starts_with(line, cuda_part);
    if (starts_with(line, cuda_part)) result += "#include \"cpu_" + line.substr(cuda_part.size()) + "\n";
    if (!is_replaced) result += line + "\n";
  }
  return result;
}

// What stands for the mangled name of an entry that is given as an expression.
const string LOWERED = "lowered";

string as_whole_kernels(string source, const string &expression) {
  const char *dynamic_shared = R"(extern\s+__shared__\s+([^;[]+)\s(\w+)\s*\[\s*\])";
  for (std::vector<string> found; !(found = search(source, dynamic_shared)).empty();) {
    string pointer = "auto " + found[2] + " = (" + found[1] + " *)emulated::here->dynamic_shared";
    source.replace(source.find(found[0]), found[0].size(), pointer);
  }
  if (!expression.empty()) {
    return source + "\nextern \"C\" {\nSTAND_IN_EXPORT char " + LOWERED + ";\n}\nSTAND_IN_ENTRY_AS(" + LOWERED + ", " +
           expression + ")\n";
  }
  const char *kernel = R"(__global__\s+(__launch_bounds__\([^)]*\)\s+)?void\s+(__launch_bounds__\([^)]*\)\s+)?(\w+))";
  string rest = source;
  for (std::vector<string> found; !(found = search(rest, kernel)).empty();) {
    source += "\nSTAND_IN_ENTRY(" + found[3] + ")\n";
    rest.erase(0, rest.find(found[0]) + found[0].size());
  }
  return source;
}

string host_source(const Program &program) {
  string start = "#include \"builtins.hpp\"\n", name = "#line 1 \"" + program.name + "\"\n";
  auto has_part = [&](const string &part) { return program.source.find("#line 1 \"spry/" + part) != string::npos; };
  if (!has_part("cuda_core")) start += "#include \"whole_kernel.hpp\"\n";
  string source = with_twins(program.source);
  return start + name + (has_part("cuda_threads") ? source : as_whole_kernels(source, program.expression));
}

string contents(const fs::path &path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

// "code:2:9: error" becomes "code(2): error".
string in_nvrtc_style(const string &log) {
  std::istringstream lines(log);
  string result;
  for (string line; getline(lines, line);) {
    auto found = search(line, "^([^:]+):([0-9]+):[0-9]+(:.*)");
    result += (found.empty() ? line : found[1] + "(" + found[2] + ")" + found[3]) + "\n";
  }
  return result;
}

void run(const std::vector<string> &command, const fs::path &log) {
  std::vector<char *> words;
  for (const string &word : command) words.push_back((char *)word.c_str());
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child;
  if (posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ) == 0) {
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  }
  posix_spawn_file_actions_destroy(&actions);
}

fs::path header_folder() {
  Dl_info self;
  dladdr((void *)header_folder, &self);
  return fs::canonical(self.dli_fname).parent_path() / "include";
}

Status compile(Program &program, const std::vector<string> &options) {
  std::vector<string> command = {"g++", "-std=c++17", "-O1", "-w", "-pipe", "-shared", "-fPIC", "-fvisibility=hidden",
                                 "-fno-gnu-unique", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics",
                                 "-fno-strict-aliasing", "-fwrapv", "-fno-math-errno", "-Wno-narrowing",
                                 "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", "-nostdlib",
                                 "-I" + header_folder().string()};
  emulated::ImageHeader header = {};
  const char *ignored = "^--?(std=.*|default-device|minimal|use_fast_math|dlto|lineinfo|[a-z-]+=(true|false|[0-9]+))$";
  for (const string &option : options) {
    if (auto found = search(option, "^-arch=(sm|compute)_([0-9]{2,3})$"); !found.empty()) {
      header.capability = std::stoi(found[2]);
    } else if (!search(option, "^(-[DUI]|-include$|[^-])").empty()) {
      command.push_back(option);
    } else if (search(option, ignored).empty()) {
      program.log = "unrecognized option " + option;
      return invalid_option;
    }
  }
  string name = fs::temp_directory_path() / "stand-in-XXXXXX";
  if (!mkdtemp(name.data())) return internal_error;
  fs::path folder = name, source = folder / "kernel.cpp", library = folder / "kernel.so";
  std::ofstream(source) << host_source(program);
  // Without -Bsymbolic, a call of the kernel spry_copy would reach the library's function of that name.
  command.insert(command.end(), {source, "-o", library, "-Wl,-Bsymbolic,-z,defs,--as-needed", "-lm", "-lc", "-lgcc"});
  run(command, folder / "log");
  program.log = in_nvrtc_style(contents(folder / "log"));
  string code = contents(library);
  fs::remove_all(folder);
  if (code.empty()) return compilation;
  memcpy(header.magic, emulated::image_magic, sizeof header.magic);
  header.bytes = code.size();
  program.image = string((const char *)&header, sizeof header) + code;
  return success;
}

}  // namespace

// No real NVRTC has this version, so cached code of the two is never confused.
EXPORT int nvrtcVersion(int *major, int *minor) { return *major = 13, *minor = 98, success; }

EXPORT const char *nvrtcGetErrorString(int status) {
  if (status == invalid_option) return "NVRTC_ERROR_INVALID_OPTION";
  return status == compilation ? "NVRTC_ERROR_COMPILATION" : "NVRTC_ERROR_INTERNAL_ERROR";
}

EXPORT int nvrtcCreateProgram(Program **program, const char *source, const char *name, int, void *, void *) {
  *program = new Program{source, name ? name : "default_program", "", "", ""};
  return success;
}

EXPORT int nvrtcDestroyProgram(Program **program) { return delete *program, *program = nullptr, success; }

EXPORT int nvrtcCompileProgram(Program *program, int count, const char **options) {
  try {
    return compile(*program, {options, options + count});
  } catch (const fs::filesystem_error &error) {
    program->log = error.what();
    return internal_error;
  }
}

EXPORT int nvrtcAddNameExpression(Program *program, const char *text) { return program->expression = text, success; }
EXPORT int nvrtcGetLoweredName(Program *, const char *, const char **name) { return *name = LOWERED.c_str(), success; }

const int ARCHITECTURES[] = {75, 80, 86, 89, 90, 100, 120};
EXPORT int nvrtcGetNumSupportedArchs(int *count) { return *count = std::size(ARCHITECTURES), success; }
EXPORT int nvrtcGetSupportedArchs(int *all) { return memcpy(all, ARCHITECTURES, sizeof ARCHITECTURES), success; }

EXPORT int nvrtcGetProgramLogSize(Program *program, size_t *bytes) { return *bytes = program->log.size() + 1, success; }
EXPORT int nvrtcGetProgramLog(Program *program, char *log) { return strcpy(log, program->log.c_str()), success; }
EXPORT int nvrtcGetCUBINSize(Program *program, size_t *bytes) { return *bytes = program->image.size(), success; }
EXPORT int nvrtcGetCUBIN(Program *program, char *image) { return program->image.copy(image, string::npos), success; }
// A capability of 0 stands for PTX, which any later card takes.
EXPORT int nvrtcGetPTXSize(Program *program, size_t *bytes) { return nvrtcGetCUBINSize(program, bytes); }
EXPORT int nvrtcGetPTX(Program *program, char *image) {
  nvrtcGetCUBIN(program, image);
  return memset(image + offsetof(emulated::ImageHeader, capability), 0, sizeof(unsigned)), success;
}
EXPORT int nvrtcGetLTOIRSize(Program *program, size_t *bytes) { return nvrtcGetCUBINSize(program, bytes); }
EXPORT int nvrtcGetLTOIR(Program *program, char *image) { return nvrtcGetCUBIN(program, image); }
