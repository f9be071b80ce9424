//! The flags that name threads.
