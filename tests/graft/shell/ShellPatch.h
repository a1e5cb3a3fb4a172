// A list and its points, under the names that AMSS-NCKU gives them.
#pragma once

template <class T>
struct MyList {
  MyList *next;
  T *data;
  ~MyList() {}
  void catList(MyList *more) {
    MyList *last = this;
    for (; last->next; last = last->next) {}
    last->next = more;
  }
};

struct ShellPatch {
  struct pointstru {
    int number;
  };
};
