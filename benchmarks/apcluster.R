# Prints the seconds that apcluster takes. Arguments: a file of doubles, rows, columns, affinity.
suppressMessages(library(apcluster))
arguments <- commandArgs(trailingOnly = TRUE)
shape <- as.integer(arguments[2:3])
x <- matrix(readBin(arguments[1], "double", prod(shape)), shape[1], byrow = TRUE)
started <- Sys.time()
s <- if (arguments[4] == "precomputed") x else negDistMat(x, r = 2)
result <- suppressWarnings(apcluster(s, p = median(s), lam = 0.9, maxits = 200, convits = 15))
cat(as.numeric(Sys.time() - started, units = "secs"))
