// Interpolation between the shell's patches, and between the shell and the box. This is a part of adapter.cpp.

#include <map>

namespace graft {

typedef MyList<ShellPatch::pointstru> PointList;

// One of the host's three gathers. Its lists are walked once, and leave a link for each pair of blocks that has a
// block of this rank's.
class Gather {
 public:
  // The one for these lists. sources[n] and targets[n] list, in step, the points whose source is on rank n.
  static Gather &of(PointList **sources, PointList **targets) {
    static std::map<PointList **, Gather> known;
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    Gather &gather = known[sources];
    if (mark(sources, ranks) || gather.targets_ != targets) gather.plan(sources, targets, ranks);
    return gather;
  }

  Gather() : targets_(0) {}

  void run(Fields &from, Fields &to) {
    const int rank = my_rank();
    std::vector<MPI_Request> requests;
    arriving_.lay_out(rank, from.size());
    leaving_.lay_out(rank, from.size());
    arriving_.post(MPI_Irecv, requests);
    // Even with nothing to pack, this starts the queued work before the wait.
    leaving_.run(from, to);
    leaving_.post(MPI_Isend, requests);
    MPI_Waitall(static_cast<int>(requests.size()), first(requests), MPI_STATUSES_IGNORE);
    arriving_.run(from, to);
  }

 private:
  // What the points of one link have in common.
  struct Pair {
    Block *source, *target;
    int patch, shared_angle;

    bool operator==(const Pair &other) const {
      return source == other.source && target == other.target && shared_angle == other.shared_angle;
    }
  };

  // Links that run together, and the one message for each other rank that carries those with an end there.
  class Links {
   public:
    void clear() {
      for (size_t i = 0; i < planned_.size(); ++i) gridgraft_amss_link_free(planned_[i].plan);
      planned_.clear();
      messages_.clear();
    }

    void add(const Pair &pair, std::vector<gridgraft_amss_link_point> &points, int rank) {
      const gridgraft_amss_block source = block_of(*pair.source, rank), target = block_of(*pair.target, rank);
      const int64_t plan = gridgraft_amss_link_plan(&source, &target, pair.patch, pair.shared_angle,
                                                    first(points), static_cast<int>(points.size()));
      stop_unless(plan != 0);
      const int peer = pair.source->rank == rank ? pair.target->rank : pair.source->rank;
      const Planned planned = {pair, plan, points.size(), peer};
      planned_.push_back(planned);
    }

    // Describes each link as it is now, with its part of a message.
    void lay_out(int rank, size_t fields) {
      std::map<int, size_t> sizes;
      for (size_t i = 0; i < planned_.size(); ++i) {
        if (planned_[i].peer != rank) sizes[planned_[i].peer] += fields * planned_[i].points;
      }
      for (std::map<int, size_t>::iterator size = sizes.begin(); size != sizes.end(); ++size) {
        messages_[size->first].resize(size->second);
        size->second = 0;
      }
      links_.clear();
      for (size_t i = 0; i < planned_.size(); ++i) {
        const Planned &planned = planned_[i];
        gridgraft_amss_link link = {block_of(*planned.pair.source, rank), block_of(*planned.pair.target, rank),
                                    planned.plan, 0};
        if (planned.peer != rank) {
          link.packed = first(messages_[planned.peer]) + sizes[planned.peer];
          sizes[planned.peer] += fields * planned.points;
        }
        links_.push_back(link);
      }
    }

    // `start` is MPI_Isend or MPI_Irecv.
    template <class Start>
    void post(Start start, std::vector<MPI_Request> &requests) {
      // MPI counts in an int, so a longer message goes in pieces.
      const size_t most = size_t(1) << 27;
      const int tag = 1;
      for (Messages::iterator message = messages_.begin(); message != messages_.end(); ++message) {
        std::vector<double> &values = message->second;
        for (size_t done = 0; done < values.size(); done += most) {
          requests.push_back(MPI_REQUEST_NULL);
          start(&values[done], static_cast<int>(std::min(most, values.size() - done)), MPI_DOUBLE,
                message->first, tag, MPI_COMM_WORLD, &requests.back());
        }
      }
    }

    void run(Fields &from, Fields &to) {
      stop_unless(gridgraft_amss_gather(first(links_), static_cast<int>(links_.size()), first(from), first(to),
                                        static_cast<int>(from.size())) == 0);
    }

   private:
    struct Planned {
      Pair pair;
      int64_t plan;
      size_t points;
      int peer;
    };
    typedef std::map<int, std::vector<double> > Messages;

    std::vector<Planned> planned_;
    std::vector<gridgraft_amss_link> links_;
    Messages messages_;
  };

  // Marks the first point of each list, and says whether any was new. The host's own routine keeps its nodes in that
  // member, which a new point has null. The host frees it only if the point has weights too, and then it is the host's.
  static bool mark(PointList **sources, int ranks) {
    static int planned;
    bool is_new = false;
    for (int rank = 0; rank < ranks; ++rank) {
      if (!sources[rank] || sources[rank]->data->sind) continue;
      sources[rank]->data->sind = &planned;
      is_new = true;
    }
    return is_new;
  }

  void plan(PointList **sources, PointList **targets, int ranks) {
    targets_ = targets;
    leaving_.clear();
    arriving_.clear();
    const int rank = my_rank();
    for (int sender = 0; sender < ranks; ++sender) {
      // The two ranks of a link meet it at the same turn, and so agree on its place in their message.
      std::vector<Pair> pairs;
      std::vector<std::vector<gridgraft_amss_link_point> > points;
      size_t turn = 0;
      const PointList *source = sources[sender], *target = targets[sender];
      for (; source && target; source = source->next, target = target->next) {
        const ShellPatch::pointstru &from = *source->data, &to = *target->data;
        if (from.Bg->rank != sender || (sender != rank && to.Bg->rank != rank)) continue;
        const Pair pair = {from.Bg, to.Bg, from.ssst, from.dumyd};
        if (turn == pairs.size() || !(pairs[turn] == pair)) {
          turn = std::find(pairs.begin(), pairs.end(), pair) - pairs.begin();
        }
        if (turn == pairs.size()) {
          pairs.push_back(pair);
          points.resize(pairs.size());
        }
        const gridgraft_amss_link_point point = {{from.lpox[0], from.lpox[1], from.lpox[2]},
                                                 {to.lpox[0], to.lpox[1], to.lpox[2]}};
        points[turn].push_back(point);
      }
      for (size_t i = 0; i < pairs.size(); ++i) {
        (pairs[i].target->rank == rank ? arriving_ : leaving_).add(pairs[i], points[i], rank);
      }
    }
  }

  PointList **targets_;
  Links leaving_, arriving_;
};

}  // namespace graft

void ShellPatch::intertransfer(graft::PointList **sources, graft::PointList **targets, MyList<var> *from_list,
                               MyList<var> *to_list, int /* symmetry */) {
  graft::Fields from, to;
  graft::list_pairs("ShellPatch::intertransfer", from_list, to_list, from, to);
  graft::Gather::of(sources, targets).run(from, to);
}
