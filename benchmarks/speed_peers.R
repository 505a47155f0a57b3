# R's side of speed.py: Rscript speed_peers.R TABLE.csv JOB [NUMBERS...]
# Prints the seconds that the job took, and then its answer, one number to a line.

within_squares <- function(x, most) {
  fits <- sapply(2:most, function(k) suppressWarnings(kmeans(x, k, nstart = 5))$tot.withinss)
  c(sum(scale(x, scale = FALSE)^2), fits)
}

jobs <- list(
  randomization = function(table, most, copies) {
    x <- as.matrix(table)
    within_squares(x, most)
    apply(replicate(copies, within_squares(apply(x, 2, sample), most)), 1, median)
  },
  diana = function(table) sort(cluster::diana(table)$height),
  # At its default tolerance, fanny runs all 500 iterations on this table, and warns of it.
  fanny = function(table, k, exponent) {
    suppressWarnings(cluster::fanny(table, k, memb.exp = exponent))$objective[["objective"]]
  },
  daisy = function(table, glimpse) cluster::daisy(table, "gower")[1:glimpse],
  Mclust = function(table) mclust::Mclust(table, verbose = FALSE)$G,
  envelope = function(table, copies) {
    corners <- list(x = c(0, 20, 20, 8, 8, 0), y = c(0, 0, 6, 6, 15, 15))
    finds <- spatstat.geom::ppp(table[[1]], table[[2]], poly = corners)
    spatstat.explore::envelope(finds, spatstat.explore::Kest, copies, correction = "isotropic",
                               r = seq(0, 3.75, 0.0075), verbose = FALSE)$obs[seq(11, 501, 10)]
  },
  adonis2 = function(table) vegan::adonis2(dist(table[-1]) ~ table$group)$F[1]
)

arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[1], stringsAsFactors = TRUE)
settings <- as.list(as.numeric(arguments[-(1:2)]))
packages <- c(Mclust = "mclust", envelope = "spatstat", adonis2 = "vegan")[arguments[2]]
suppressMessages(library(ifelse(is.na(packages), "cluster", packages), character.only = TRUE))
set.seed(0)
seconds <- system.time(answer <- do.call(jobs[[arguments[2]]], c(list(table), settings)))
writeLines(sprintf("%.17g", c(seconds[["elapsed"]], answer)))
