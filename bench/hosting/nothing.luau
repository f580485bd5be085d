-- What starting and ending a process costs.
return
