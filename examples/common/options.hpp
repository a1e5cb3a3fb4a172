// Command-line options: `--name value` or `--name=value`, and `--help`.
#pragma once

#include <algorithm>
#include <cctype>
#include <functional>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

namespace demo {

// These two end the program, and every rank throws them alike.
struct BadUsage : std::runtime_error {
  using runtime_error::runtime_error;
};
struct Help {
  std::string text;
};

// Each option sets a variable, whose value beforehand is the default. An empty value keeps it.
class Options {
public:
  explicit Options(std::string summary) : summary_(summary) {}

  template <class Number>
  void number(std::string name, Number &variable, double low, double high, std::string help) {
    const char *kind = std::is_integral_v<Number> ? "a whole number" : "a number";
    const auto set = [&variable, low, high](const std::string &value) {
      std::istringstream in(value);
      return in >> variable && in.eof() && low <= variable && variable <= high;
    };
    options_.push_back(
        {name, "N", help, join(variable), join(kind, " from ", low, " to ", high), set});
  }

  // Sets `variable` to the position of a word in `words`.
  void choice(std::string name, int &variable, std::vector<std::string> words, std::string help) {
    std::string list = words[0];
    for (size_t i = 1; i < words.size(); i++)
      list += (i + 1 < words.size() ? ", " : " or ") + words[i];
    const auto set = [&variable, words](const std::string &value) {
      variable = std::find(words.begin(), words.end(), lower(value)) - words.begin();
      return variable < int(words.size());
    };
    options_.push_back({name, "WORD", help + ": " + list, words[variable], list, set});
  }

  void path(std::string name, std::string &variable, std::string help) {
    const auto set = [&variable](const std::string &value) {
      variable = value;
      return true;
    };
    options_.push_back({name, "PATH", help, variable, "a path", set});
  }

  void parse(int argc, char **argv) const {
    for (int i = 1; i < argc; i++) {
      const std::string word = argv[i];
      const size_t equals = word.find('=');
      const std::string name = lower(trim(word.substr(0, equals)));
      if (name == "--help" || name == "-h") throw Help{help(argv[0])};
      const auto option = std::find_if(options_.begin(), options_.end(),
                                       [&](const Option &option) { return option.name == name; });
      if (option == options_.end()) throw BadUsage("'" + word + "' is not an option. Try --help.");
      if (equals == word.npos && ++i == argc) throw BadUsage(name + " needs " + option->accepts);
      const std::string value = trim(equals == word.npos ? argv[i] : word.substr(equals + 1));
      if (!value.empty() && !option->set(value))
        throw BadUsage(name + " is '" + value + "', but must be " + option->accepts);
    }
  }

private:
  struct Option {
    std::string name, placeholder, help, initial, accepts;
    std::function<bool(const std::string &)> set;
  };

  std::string help(const std::string &program) const {
    std::string text = "Usage: " + program + " [OPTION]...\n" + summary_ + "\n\n";
    for (const Option &option : options_)
      text += join("  ", std::left, std::setw(18), option.name + ' ' + option.placeholder,
                   option.help, " [", option.initial, "]\n");
    return text;
  }

  template <class... Parts> static std::string join(const Parts &...parts) {
    std::ostringstream out;
    (out << ... << parts);
    return out.str();
  }

  static std::string lower(std::string word) {
    for (char &c : word) c = std::tolower(static_cast<unsigned char>(c));
    return word;
  }

  static std::string trim(std::string word) {
    word.erase(word.find_last_not_of(" \t") + 1);
    return word.erase(0, word.find_first_not_of(" \t"));
  }

  std::string summary_;
  std::vector<Option> options_;
};

} // namespace demo
