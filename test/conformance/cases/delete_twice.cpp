// Deleting an object twice, with collections in between, harms no other object.
// RUN: %gxx %s -o %t && %each-mode %t
#include <string>

#include "case.h"

struct Owner {
  Item* item;
  std::string name = std::string(100, 'a');
  ~Owner() { delete item; }
};

int main() {
  static Owner* volatile first[itemCount], * volatile second[itemCount];
  EACH(i) {
    first[i] = new Owner{makeItem(i)};
    delete first[i];
  }
  churn();
  EACH(i) second[i] = new Owner{makeItem(i)};
  EACH(i) delete first[i];
  churn();
  EACH(i) escape(new Owner{makeItem(-1), std::string(100, 'b')});
  EACH(i) CHECK(intact(second[i]->item, i) && second[i]->name == std::string(100, 'a'));
}
