#include "compiler.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "../image.hpp"

#define EMBED(symbol, file)                                                                        \
    asm(".pushsection .rodata\n" #symbol ": .incbin \"" file "\"\n.byte 0\n.popsection");          \
    extern "C" __attribute__((visibility("hidden"))) const char symbol[]
EMBED(kernel_header, "device/kernel.hpp");
EMBED(math_header, "device/math.hpp");
EMBED(prelude_header, "device/prelude.hpp");

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

struct Failure {
    Result result;
    std::string message;
};

// Empty if there is no such file.
std::string read_file(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

// A temporary directory that goes with its owner.
class Scratch {
  public:
    Scratch() : root(fs::temp_directory_path() / "gridgraft-nvrtc-XXXXXX") {
        if (!mkdtemp(root.data()))
            throw std::system_error(errno, std::generic_category(), root);
    }
    Scratch(const Scratch&) = delete;
    ~Scratch() {
        std::error_code ignored;
        fs::remove_all(root, ignored);
    }

    std::string path(const std::string& name) const { return root + "/" + name; }

    void write(const std::string& name, const std::string& text) const {
        fs::create_directories(fs::path(path(name)).parent_path());
        if (!(std::ofstream(path(name)) << text << std::flush))
            throw std::runtime_error("cannot write " + path(name));
    }

    std::string read(const std::string& name) const { return read_file(path(name)); }

  private:
    std::string root;
};

struct Options {
    Words preprocessor;
    std::string standard = "c++17";
    unsigned architecture = 0; // Stays 0 for a virtual architecture, which has no CUBIN.
};

bool is_one_of(const std::string& word, std::initializer_list<const char*> words) {
    return std::find(words.begin(), words.end(), word) != words.end();
}

// Options that NVRTC knows, and that mean nothing on the host.
bool is_tuning(const std::string& key) {
    return is_one_of(key, {"fmad", "ftz", "prec-div", "prec-sqrt", "use_fast_math", "maxrregcount",
                           "ptxas-options", "Xptxas", "lineinfo", "generate-line-info", "restrict",
                           "default-device", "device-as-default-execution-space", "dopt", "w",
                           "disable-warnings", "extra-device-vectorization", "diag-suppress",
                           "diag-error", "diag-warn", "minimal", "no-cache", "split-compile"});
}

Options parse(const Words& words) {
    Options options;
    for (const std::string& word : words) {
        const size_t start = std::min(word.find_first_not_of('-'), word.size());
        const size_t equals = word.find('=');
        const std::string key = start ? word.substr(start, equals - start) : "";
        const std::string value = equals == word.npos ? "" : word.substr(equals + 1);
        if (is_one_of(word.substr(0, 2), {"-D", "-U", "-I"}))
            options.preprocessor.push_back(word);
        else if (key == "define-macro")
            options.preprocessor.push_back("-D" + value);
        else if (key == "include-path")
            options.preprocessor.push_back("-I" + value);
        else if (key == "std" && is_one_of(value, {"c++17", "c++20"}))
            options.standard = value;
        else if (is_one_of(key, {"arch", "gpu-architecture"}) &&
                 (sscanf(value.c_str(), "sm_%u", &options.architecture) == 1 ||
                  value.rfind("compute_", 0) == 0))
            continue;
        else if (!is_tuning(key))
            throw Failure{Result::invalid_option, "the emulator knows no option " + word + "\n"};
    }
    return options;
}

void run_compiler(const Scratch& scratch, const Options& options, Words words) {
    words.insert(words.begin(), {"c++", "-std=" + options.standard, "-nostdinc", "-xc++"});
    std::vector<char*> argv;
    for (std::string& word : words)
        argv.push_back(word.data());
    argv.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, scratch.path("log").c_str(),
                                     O_WRONLY | O_CREAT | O_APPEND, 0600);
    pid_t child;
    const int error = posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        throw std::system_error(error, std::generic_category(), "cannot start c++");

    int status;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        throw std::system_error(errno, std::generic_category(), "cannot wait for c++");
    if (status != 0)
        throw Failure{Result::compilation, scratch.read("log")};
}

bool is_name_character(unsigned char c) { return std::isalnum(c) || c == '_'; }

// The index just past the parenthesis that closes the one at `open`.
size_t past_parentheses(const std::string& text, size_t open) {
    int depth = 0;
    do {
        const char c = text.at(open++);
        depth += (c == '(') - (c == ')');
    } while (depth > 0);
    return open;
}

// Returns source text that exports an `emulator::Kernel` for each kernel in preprocessed `text`.
std::string describe_kernels(const std::string& text) {
    std::map<std::string, std::string> bounds_of;
    for (size_t at = 0; (at = text.find("__global__", at)) != text.npos;) {
        std::string bounds = "()";
        while (true) {
            const size_t open = text.find('(', at);
            if (open == text.npos)
                return ""; // The compiler will say what is wrong.
            const size_t end = text.find_last_not_of(" \t\n", open - 1) + 1;
            size_t start = end;
            while (start > at && is_name_character(text[start - 1]))
                --start;
            const std::string name = text.substr(start, end - start);
            at = past_parentheses(text, open);
            if (name == "__launch_bounds__") {
                bounds = text.substr(open, at - open);
            } else {
                bounds_of[name] = bounds;
                break;
            }
        }
    }
    std::string exports = "\n#line 1 \"the emulator's list of kernels\"\n";
    for (const auto& [name, bounds] : bounds_of)
        exports += "extern \"C\" const emulator::Kernel emulator_kernel_" + name +
                   " = emulator::describe<" + name + ">" + bounds + ";\n";
    return exports + "thread_local char emulator_shared_memory;\n";
}

std::string make_object(Program& program, const Options& options) {
    const Scratch scratch;
    scratch.write("device/kernel.hpp", kernel_header);
    scratch.write("device/math.hpp", math_header);
    scratch.write("device/prelude.hpp", prelude_header);
    for (const auto& [name, text] : program.headers)
        scratch.write("include/" + name, text);
    scratch.write("source", "#line 1 \"" + program.name + "\"\n" + program.source);

    Words preprocess = options.preprocessor;
    preprocess.insert(preprocess.end(),
                      {"-E", "-I", scratch.path("include"), "-include",
                       scratch.path("device/prelude.hpp"), scratch.path("source"), "-o",
                       scratch.path("expanded")});
    run_compiler(scratch, options, preprocess);

    const std::string expanded = scratch.read("expanded");
    scratch.write("module", expanded + describe_kernels(expanded));
    run_compiler(scratch, options,
                 {"-D__global__=", "-D__launch_bounds__(...)=", "-O1", "-march=native",
                  "-ffp-contract=off", "-fno-math-errno", "-fno-strict-aliasing", "-fno-exceptions",
                  "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error",
                  "-Werror=return-type", "-fPIC", "-fno-semantic-interposition", "-shared",
                  "-Wl,-Bsymbolic,-z,defs", scratch.path("module"), "-o", scratch.path("object")});

    program.log = scratch.read("log");
    return scratch.read("object");
}

// An object does not depend on the architecture. So it is kept beside this library, and all that
// are given the same source share it.
fs::path kept_object(const Program& program, const Options& options) {
    std::string key = options.standard + '\0' + program.source;
    for (const std::string& word : options.preprocessor)
        key += '\0' + word;
    for (const auto& [name, text] : program.headers)
        key += '\0' + name + '\0' + text;
    Dl_info library;
    dladdr(kernel_header, &library);
    return fs::canonical(library.dli_fname).parent_path() / "objects" /
           std::to_string(std::hash<std::string>{}(key));
}

void keep(const fs::path& path, const std::string& object) {
    const std::string own = path.string() + "." + std::to_string(gettid());
    std::error_code ignored;
    fs::create_directory(path.parent_path(), ignored);
    if (std::ofstream(own) << object << std::flush)
        fs::rename(own, path, ignored);
}

void build(Program& program, const Options& options) {
    const fs::path kept = kept_object(program, options);
    std::string object = read_file(kept);
    if (object.empty())
        keep(kept, object = make_object(program, options));
    if (options.architecture) {
        const ImageHeader header{ImageHeader::expected_magic, options.architecture, object.size()};
        program.cubin = std::string(reinterpret_cast<const char*>(&header), sizeof header) + object;
    }
}

} // namespace

Result compile(Program& program, const Words& options) {
    program.cubin.clear();
    try {
        build(program, parse(options));
        return Result::success;
    } catch (const Failure& failure) {
        program.log = failure.message;
        return failure.result;
    } catch (const std::exception& error) {
        program.log = error.what();
        return Result::internal;
    }
}
