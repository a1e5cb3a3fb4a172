//! The symbols of The wormhole rays.
