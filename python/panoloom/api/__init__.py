"""The classes and functions that programs call. The package itself exports them."""
