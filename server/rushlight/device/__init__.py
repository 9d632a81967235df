"""What the device can spare: the memory budget, the platform's readings, and the policies that use them."""
