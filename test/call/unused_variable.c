// The library's own code never names it, so it has no slot that says where the copy in use is.
int never_named = 1;
