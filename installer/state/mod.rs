//! What memrepo keeps about this machine, in the user's state folder. Losing it loses no fact.

pub mod backups;
pub mod checkouts;
pub mod homes;
pub mod ledger;
pub mod partials;
pub mod recalled;
pub mod watch;
