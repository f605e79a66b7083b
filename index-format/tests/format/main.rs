//! The snapshot format, through its public interface.

mod damage;
mod exercise;
mod reading;
mod sample;
