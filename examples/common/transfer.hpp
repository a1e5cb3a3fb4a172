// Moves cells between blocks: ghosts within a level, and interpolation between two levels.
// A cell comes from the rank that owns its source, and goes to each rank that holds it.
#pragma once

#include <memory>
#include <vector>

#include "block.hpp"
#include "ranks.hpp"

namespace demo {

// A box of cells on its way to or from another rank. It is in host memory, so any MPI will do.
struct Parcel {
  Parcel(int peer, const Box &box) : peer(peer), box(box), values(fields * box.cells()) {}
  int peer;
  Box box;
  std::vector<double> values;
};

// Sends the parcels of `outbox`, and unpacks those that arrive in `inbox` into a block.
inline void deliver(std::vector<Parcel> &outbox, std::vector<Parcel> &inbox, Block &to,
                    State state) {
  const auto messages = [](std::vector<Parcel> &parcels) {
    std::vector<ranks::Message> list;
    for (auto &[peer, box, values] : parcels) list.push_back({peer, values.data(), values.size()});
    return list;
  };
  ranks::exchange(messages(outbox), messages(inbox));
  for (Parcel &parcel : inbox) to.unpack_from_host(state, parcel.box, parcel.values.data());
}

// Fills a block's ghosts from its neighbours: faces, edges and corners in one round.
class GhostExchange {
public:
  explicit GhostExchange(Block &block) : block_(block) {
    const Grid &grid = block.grid;
    for (int peer = 0; peer < ranks::count; peer++) {
      const Box sent = grid.owned(ranks::me) & grid.held(peer);
      if (peer == ranks::me || sent.empty()) continue;
      outbox_.emplace_back(peer, sent);
      inbox_.emplace_back(peer, grid.owned(peer) & grid.held(ranks::me));
    }
  }

  void run(State state) {
    for (Parcel &parcel : outbox_) block_.pack_to_host(state, parcel.box, parcel.values.data());
    deliver(outbox_, inbox_, block_, state);
  }

private:
  Block &block_;
  std::vector<Parcel> outbox_, inbox_;
};

// Fills regions of one level from the next: a prolongation or a restriction. Ghosts are filled too.
class Interpolation {
public:
  Interpolation(Block &from, Block &to, const std::vector<Box> &regions)
      : from_(from), to_(to), prolongs_(to.grid.spacing < from.grid.spacing) {
    const auto supplied_by = [&](int rank) {
      return prolongs_ ? from.grid.owned(rank).refined() : from.grid.owned(rank).coarsened();
    };
    size_t length = 0;
    for (int peer = 0; peer < ranks::count; peer++)
      for (const Box &region : regions) {
        const Box received = region & supplied_by(peer) & to.grid.held(ranks::me);
        if (peer != ranks::me && !received.empty()) inbox_.emplace_back(peer, received);

        const Segment sent{region & supplied_by(ranks::me) & to.grid.held(peer), int(length)};
        if (sent.box.empty()) continue;
        length += fields * sent.box.cells();
        segments_.push_back(sent);
        (peer == ranks::me ? local_ : remote_).push_back(sent);
        if (peer == ranks::me) continue;
        outbox_.emplace_back(peer, sent.box);
        relays_.push_back(std::make_unique<Block>(to.grid, sent.box));
      }
    if (length > 0) device_ = device_buffer(length);
  }

  void run(State source) {
    if (device_ && prolongs_) from_.prolong(source, segments_, device_.get());
    if (device_ && !prolongs_) from_.restrict(source, segments_, device_.get());
    if (!local_.empty()) to_.unpack_from_device(now, local_, device_.get());
    // The legacy symbols interpolate only into device buffers, which plain MPI cannot read.
    // So cells for another rank pass through a block of their own, and are packed from there.
    for (size_t i = 0; i < remote_.size(); i++) {
      relays_[i]->unpack_from_device(now, {remote_[i]}, device_.get());
      relays_[i]->pack_to_host(now, remote_[i].box, outbox_[i].values.data());
    }
    deliver(outbox_, inbox_, to_, now);
  }

private:
  Block &from_, &to_;
  bool prolongs_;
  std::vector<Segment> segments_, local_, remote_; // All, then those that stay and those that go.
  DeviceBuffer device_{nullptr, gridgraft_buffer_free};
  std::vector<std::unique_ptr<Block>> relays_;
  std::vector<Parcel> outbox_, inbox_;
};

} // namespace demo
