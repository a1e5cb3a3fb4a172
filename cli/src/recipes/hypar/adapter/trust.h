// Which parts of HyPar's source may be replaced. Each build writes parts.h, with those that have been edited.

#ifndef GRAFT_TRUST_H
#define GRAFT_TRUST_H

#include "host.h"
#include "parts.h"

namespace graft {

// The words of a list, in lower case. Commas, semicolons and quotes part them too.
inline std::vector<std::string> words_of(const char *list) {
  std::string text = list ? list : "";
  for (char &letter : text) letter = std::strchr(",;\"'", letter) ? ' ' : std::tolower(static_cast<unsigned char>(letter));
  std::istringstream stream(text);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

inline bool lists(const char *list, const std::string &word) {
  const std::vector<std::string> words = words_of(list);
  return std::find(words.begin(), words.end(), word) != words.end();
}

// Whether a part is known, or was accepted before the build or in this run's GRAFT_ACCEPT.
inline bool is_trusted(const std::string &part) {
  const std::vector<std::string> parts = words_of(GRIDGRAFT_EDITED_PARTS), fingerprints = words_of(GRIDGRAFT_EDITED_FINGERPRINTS);
  const size_t place = std::find(parts.begin(), parts.end(), part) - parts.begin();
  return place == parts.size() || lists(std::getenv("GRAFT_ACCEPT"), fingerprints[place]);
}

// Whether a part is that of a known release.
inline bool is_known(const std::string &part) { return lists(GRIDGRAFT_KNOWN_PARTS, part); }

// Whether the user wants HyPar's own `step`, or its own `weights`.
inline bool is_kept(const char *what) { return lists(std::getenv("GRAFT_KEEP"), what); }

}  // namespace graft

#endif
