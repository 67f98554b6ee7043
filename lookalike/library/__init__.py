"""The library holds collections, pictures and the owner's work, and decides who sees what."""
