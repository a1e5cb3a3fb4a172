// Usage: lists COUNT
// Deals that many points to two lists, checks their order and deletes them. Then it does so again.
#include "ShellPatch.h"

#include <cstdlib>

using Points = MyList<ShellPatch::pointstru>;

static Points *point(int number) { return new Points{nullptr, new ShellPatch::pointstru{number}}; }

int main(int, char **words) {
  const int count = std::atoi(words[1]);
  for (int round = 0; round < 2; ++round) {
    Points *lists[] = {point(0), point(1)};
    for (int number = 2; number < count; ++number) lists[number % 2]->catList(point(number));
    for (int number = 0; number < count; ++number) {
      Points *first = lists[number % 2];
      if (!first || first->data->number != number) return 1;
      lists[number % 2] = first->next;
      delete first->data;
      delete first;
    }
    if (lists[0] || lists[1]) return 1;
  }
}
