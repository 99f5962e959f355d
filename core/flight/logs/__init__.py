"""From the fixes of a flight file to a path layer: cleaning, ordering and trimming them."""
