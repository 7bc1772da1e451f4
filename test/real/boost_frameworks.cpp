// Boost's Graph, Asio and Spirit.
// RUN: %gxx -w -g0 %s -o %t && %each-mode %t && env GLEANER_STRESS=500 %t
#include <boost/asio/io_context.hpp>
#include <boost/asio/local/connect_pair.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/dijkstra_shortest_paths.hpp>
#include <boost/spirit/home/x3.hpp>

#include "kept.hpp"

namespace asio = boost::asio;
namespace x3 = boost::spirit::x3;

static void checkGraph() {
  using Weight = boost::property<boost::edge_weight_t, long>;
  auto& graph = *new boost::adjacency_list<boost::listS, boost::vecS, boost::bidirectionalS, Item*, Weight>;
  EACH(i) {
    add_vertex(makeItem(i), graph);
    for (long step = 1; step <= std::min(i, 3L); ++step) add_edge(i - step, i, step * step, graph);
  }
  collectAndReuse();
  std::vector<long> distances(itemCount);
  dijkstra_shortest_paths(graph, 0, boost::distance_map(distances.data()));
  EACH(i) CHECK(distances[i] == i && intact(graph[i], i));
}

// Only the pending operations point to the connections.
static void checkAsio() {
  struct Connection {
    asio::local::stream_protocol::socket near, far;
    asio::steady_timer timer;
    long received;
  };
  auto& context = *new asio::io_context;
  long finished = 0;
  for (long i = 0; i < 200; ++i) {
    auto* connection = new Connection{decltype(Connection::near)(context), decltype(Connection::far)(context),
                                      asio::steady_timer(context, std::chrono::milliseconds(i % 10)), 0};
    asio::local::connect_pair(connection->near, connection->far);
    async_read(connection->near, asio::buffer(&connection->received, sizeof(long)),
               [&finished, connection, i, item = makeItem(i)](auto error, size_t) {
                 CHECK(!error && connection->received == i && intact(item, i));
                 if (++finished % 50 == 0) collectAndReuse();
               });
    connection->timer.async_wait([connection, i](auto) { write(connection->far, asio::buffer(&i, sizeof i)); });
  }
  EACH(i) post(context, [i, item = makeItem(i)] { CHECK(intact(item, i)); });
  collectAndReuse();
  context.run();
  CHECK(finished == 200);
}

static void checkSpirit() {
  auto& names = *new x3::symbols<Item*>;
  std::string text;
  EACH(i) {
    names.add("n" + std::to_string(i) + ";", makeItem(i));
    text += " n" + std::to_string(i) + ";";
  }
  collectAndReuse();
  auto& items = *new std::vector<Item*>;
  CHECK(phrase_parse(text.begin(), text.end(), *names, x3::space, items) && items.size() == itemCount);
  EACH(i) CHECK(intact(items[i], i));
}

int main() {
  checkGraph();
  checkAsio();
  checkSpirit();
}
