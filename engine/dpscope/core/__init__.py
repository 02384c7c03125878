"""What the whole engine rests on: parameters, errors, the cache and array back ends."""
