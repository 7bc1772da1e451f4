// Paths, structures, arrays and strings. It draws nothing, so it needs no TeX. The size comes from `-u size=N`.
int size = 1;
usersetting();

struct Node {
  Node left, right;
  pair place;
  string name;
}

Node grow(int depth, pair place) {
  Node node;
  node.place = place;
  node.name = string(depth) + "/" + string(place.x, 4);
  if (depth > 0) {
    node.left = grow(depth - 1, place + dir(depth * 20));
    node.right = grow(depth - 1, place - dir(depth * 35));
  }
  return node;
}

pair[] places(Node node) {
  if (node == null) return new pair[];
  return concat(places(node.left), new pair[] {node.place}, places(node.right));
}

Node[] kept;
real total = 0;
for (int round = 0; round < size; ++round) {
  Node tree = grow(7, (round, 0));
  kept[round % 100] = tree;
  path outline = operator --(... places(tree));
  for (int turn = 0; turn < 5; ++turn) total += max(rotate(turn * 10) * outline).y;
}
write(total);
