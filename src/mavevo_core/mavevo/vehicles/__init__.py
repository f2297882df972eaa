"""Vehicle profiles and sites, and how a task maps onto them."""
