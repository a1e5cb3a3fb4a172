// Ghost zones, restriction and prolongation. This is a part of adapter.cpp.
//
// The library plans, packs and unpacks. This file lists the segments.

#include "network.h"

// sources[n] and targets[n] list, in step, the segments whose source is on rank n.
void Parallel::transfer(MyList<Parallel::gridseg> **sources, MyList<Parallel::gridseg> **targets,
                        MyList<var> *from_list, MyList<var> *to_list, int symmetry) {
  // Kept between calls, so that a steady run allocates nothing here.
  static std::vector<gridgraft_amss_segment> segments;
  static std::vector<int> peers;
  static graft::Fields from, to;
  // The host's own transfer uses this tag.
  static graft::Network carrier(MPI_COMM_WORLD, 1);
  static const gridgraft_network network = carrier.callbacks();

  const int rank = graft::my_rank();
  int ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  segments.clear();
  peers.clear();
  for (int sender = 0; sender < ranks; ++sender) {
    const MyList<Parallel::gridseg> *source = sources[sender], *target = targets[sender];
    for (; source && target; source = source->next, target = target->next) {
      const Block &block = *source->data->Bg;
      const Parallel::gridseg &box = *target->data;
      const int receiver = box.Bg->rank;
      if (block.rank != sender || (sender != rank && receiver != rank)) continue;
      const gridgraft_amss_segment segment = {
          graft::block_of(block, rank), graft::block_of(*box.Bg, rank), box.llb, box.uub, box.shape, 0};
      segments.push_back(segment);
      peers.push_back(sender == rank ? receiver : sender);
    }
  }

  // Most calls on one rank have no segments. They only start the queued work, and need no fields.
  if (segments.empty()) from_list = to_list = 0;
  graft::list_pairs("Parallel::transfer", from_list, to_list, from, to);
  graft::stop_unless(gridgraft_amss_exchange(graft::first(segments), graft::first(peers),
                                             static_cast<int>(segments.size()), graft::first(from), graft::first(to),
                                             static_cast<int>(from.size()), symmetry, &network) == 0);
}
