"""``arc``: a conditional random field over labelled dependency trees."""
