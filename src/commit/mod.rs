//! What happens around a commit.
