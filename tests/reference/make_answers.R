# Solves cases on the simulated tables in R alone, and writes them for test_sample_answers.py.
# Run from the top of the clone:  Rscript tests/reference/make_answers.R
#
# Each case pairs archclust's keywords with R's own way to the same numbers. Every clustering is
# solved again on shuffled rows and columns, and the script stops if a tie changes the answer.

PACKAGES <- c("stats", "cluster", "e1071", "vegan")
SHUFFLES <- 20
set.seed(1)

# Tables ------------------------------------------------------------------------------------------

read_sample <- function(name) {
  read.csv(file.path("sample_sites", name), na.strings = "", stringsAsFactors = TRUE)
}

sherds <- read_sample("survey_artifacts.csv")
wares <- as.data.frame.matrix(table(sherds$site, sherds$ware))
tables <- list(
  points = read_sample("projectile_points.csv"),
  finds = read_sample("excavation_finds.csv"),
  pollen = read_sample("pollen_core.csv"),
  wares = wares,
  wares_present = as.data.frame(1 * (wares > 0))
)

SIZES <- c("Length", "Width", "Thickness", "Weight")
TRAITS <- c(SIZES, "base", "notch", "material")
TAXA <- c("Betula", "Pinus", "Corylus", "Quercus", "Alnus", "Poaceae", "Artemisia", "Cerealia")
WARES <- sort(names(wares), method = "radix")

# Spaces: some columns of a table, and how far apart its rows are ----------------------------------

# `prepare` and `measure` are R's counterparts of the keywords in `...`.
space <- function(table, by, ..., prepare = identity, measure = dist) {
  list(table = table, keywords = list(by = by, ...), prepare = prepare, measure = measure)
}

by_dist <- function(...) function(x) dist(x, ...)
by_vegan <- function(...) function(x) vegan::vegdist(x, ...)
by_daisy <- function(...) function(x) cluster::daisy(x, "gower", ...)

scaled_sizes <- function(metric, ..., measure) {
  space("points", SIZES, transform = "zscore", metric = metric, ...,
        prepare = scale, measure = measure)
}

hellinger <- function(table, by) {
  space(table, by, transform = "hellinger", metric = "euclidean",
        prepare = function(x) vegan::decostand(x, "hellinger"))
}

WEIGHTS <- c(Length = 1, Width = 1, Thickness = 1, Weight = 0.5, base = 2, notch = 3, material = 1)
BASES <- c("concave", "straight", "convex")
LATE_WARES <- c("glazed", "polychrome")

spaces <- list(
  places = space("finds", c("x", "y")),
  unscaled = space("points", SIZES, transform = "none", metric = "euclidean"),
  euclidean = scaled_sizes("euclidean", measure = dist),
  manhattan = scaled_sizes("manhattan", measure = by_dist("manhattan")),
  chebyshev = scaled_sizes("chebyshev", measure = by_dist("maximum")),
  minkowski = scaled_sizes("minkowski", power = 3, measure = by_dist("minkowski", p = 3)),
  logs = space("points", SIZES, transform = c("log", "zscore"), metric = "euclidean",
               prepare = function(x) scale(log(x))),
  mahalanobis = space("points", SIZES, metric = "mahalanobis", measure = by_vegan("mahalanobis")),
  aitchison = space("points", SIZES, metric = "aitchison", measure = by_vegan("aitchison")),
  gower = space("points", TRAITS, metric = "gower", measure = by_daisy()),
  gower_weighted = space(
    "points", TRAITS, metric = "gower", weights = as.list(WEIGHTS),
    measure = function(x) cluster::daisy(x, "gower", weights = WEIGHTS[names(x)])
  ),
  gower_ordered = space(
    "points", TRAITS, metric = "gower", ordered = list(base = BASES),
    prepare = function(x) transform(x, base = ordered(base, BASES)), measure = by_daisy()
  ),
  gower_asymmetric = space(
    "wares_present", WARES, metric = "gower", asymmetric = LATE_WARES,
    measure = by_daisy(type = list(asymm = LATE_WARES, symm = setdiff(WARES, LATE_WARES)))
  ),
  jaccard = space("wares_present", WARES, metric = "jaccard", measure = by_dist("binary")),
  dice = space("wares_present", WARES, metric = "dice", measure = by_vegan("bray", binary = TRUE)),
  matching = space("wares_present", WARES, metric = "matching",
                   measure = by_daisy(type = list(symm = WARES))),
  braycurtis = space("pollen", TAXA, metric = "braycurtis", measure = by_vegan("bray")),
  chisquare = space("wares", WARES, metric = "chisquare", measure = by_vegan("chisq")),
  brainerd_robinson = space(
    "pollen", TAXA, metric = "brainerd_robinson",
    prepare = function(x) 100 * vegan::decostand(x, "total"), measure = by_dist("manhattan")
  ),
  hellinger_wares = hellinger("wares", WARES),
  hellinger_pollen = hellinger("pollen", TAXA)
)

# Only Gower's distance can use a row with a gap.
usable_rows <- function(space, values) {
  if (identical(space$keywords$metric, "gower")) return(seq_len(nrow(values)))
  which(complete.cases(values))
}

# Methods: each takes the prepared values `x`, their distances `d`, and archclust's keywords -------

from_tree <- function(tree, d, k) {
  list(labels = cutree(tree, k), heights = sort(tree$height),
       cophenetic_correlation = cor(d, cophenetic(tree)))
}

linkage <- function(name) function(x, d, k) from_tree(hclust(d, name), d, k)

# hclust's centroid and median linkages are geometric only on squared distances.
squared_linkage <- function(name) function(x, d, k) {
  tree <- hclust(d^2, name)
  tree$height <- sqrt(tree$height)
  from_tree(tree, d, k)
}

best_of <- function(fits, objective) fits[[which.min(sapply(fits, `[[`, objective))]]

solvers <- list(
  kmeans = function(x, d, k) {
    fit <- kmeans(x, k, nstart = 500, iter.max = 100)
    list(labels = fit$cluster, objective = fit$tot.withinss)
  },
  kmedoids = function(x, d, k) {
    fit <- cluster::pam(d, k)
    list(labels = fit$clustering, objective = fit$objective[["swap"]] * nrow(x),
         medoid_rows = fit$id.med)
  },
  fanny = function(x, d, k, fuzziness) {
    fit <- cluster::fanny(d, k, memb.exp = fuzziness, maxit = 10000)
    stopifnot(fit$convergence[["converged"]] == 1)
    list(labels = fit$clustering, objective = fit$objective[["objective"]],
         membership = fit$membership, dunn_partition = fit$coeff[["dunn_coeff"]])
  },
  cmeans = function(x, d, k, fuzziness) {
    start <- function(i) {
      e1071::cmeans(x, k, m = fuzziness, iter.max = 10000, control = list(reltol = 1e-15))
    }
    fit <- best_of(lapply(1:20, start), "withinerror")
    list(labels = fit$cluster, objective = fit$withinerror * nrow(x), membership = fit$membership,
         dunn_partition = sum(fit$membership^2) / nrow(x))
  },
  single = linkage("single"),
  complete = linkage("complete"),
  average = linkage("average"),
  mcquitty = linkage("mcquitty"),
  ward = linkage("ward.D2"),
  ward_d = linkage("ward.D"),
  centroid = squared_linkage("centroid"),
  median = squared_linkage("median"),
  diana = function(x, d, k) from_tree(as.hclust(cluster::diana(d)), d, k),
  # mona() has no k, so take the first steps, which must make exactly k groups.
  mona = function(x, d, k) {
    fit <- cluster::mona(x)
    last <- sort(fit$step[fit$step > 0])[k - 1]
    is_split <- fit$step > 0 & fit$step <= last
    stopifnot(sum(is_split) == k - 1)
    splits <- data.frame(step = fit$step, variable = fit$variable)[is_split, ]
    splits <- splits[order(splits$step, match(splits$variable, WARES)), ]
    list(labels = cumsum(c(1, is_split))[order(fit$order)], splits = as.list(splits))
  }
)

# Cases --------------------------------------------------------------------------------------------

# R's answer on the table's own rows, with the clusters numbered as they first appear.
solve_once <- function(space, method, ..., reorder = identity) {
  values <- tables[[space$table]][reorder(space$keywords$by)]
  rows <- reorder(usable_rows(space, values))
  x <- space$prepare(values[rows, ])
  d <- space$measure(x)
  answer <- solvers[[method]](x, d, ...)
  answer$silhouette <- mean(cluster::silhouette(answer$labels, d)[, "sil_width"])

  positions <- match(seq_len(nrow(values)), rows)  # NA for a row that was left out.
  labels <- answer$labels[positions]
  clusters <- unique(na.omit(labels))
  answer$labels <- match(labels, clusters)
  if (!is.null(answer$medoid_rows)) answer$medoid_rows <- sort(rows[answer$medoid_rows]) - 1
  if (!is.null(answer$membership)) {
    answer$membership <- unname(answer$membership[positions, clusters])
  }
  answer
}

clustering <- function(method, name, ...) {
  space <- spaces[[name]]
  id <- paste(method, name, sep = "-")
  answer <- solve_once(space, method, ...)
  # Iterated memberships settle less closely than anything else.
  tolerance <- if (is.null(answer$membership)) 1e-10 else 1e-6
  for (i in seq_len(SHUFFLES)) {
    same <- all.equal(answer, solve_once(space, method, ..., reorder = sample), tolerance)
    if (!isTRUE(same)) stop(id, " depends on the order of the table: ", toString(same))
  }
  if (!is.null(answer$membership)) answer$membership <- round(answer$membership, 6)
  keywords <- c(space$keywords, method = method, list(...))
  list(id = id, table = space$table, keywords = keywords, expected = answer)
}

# The matrix of 14 rows, taken as a table of their own. Of the points, P004, P024, P037 and P056
# have gaps.
SUBSETS <- list(
  points = c(1, 4, 12, 24, 37, 56, 63, 75, 90, 102, 113, 125, 133, 150),
  finds = 1:14,
  pollen = seq(1, 40, by = 3),
  wares = 1:14,
  wares_present = 1:14
)

distances <- function(name) {
  space <- spaces[[name]]
  rows <- SUBSETS[[space$table]]
  values <- tables[[space$table]][rows, space$keywords$by]
  d <- space$measure(space$prepare(values[usable_rows(space, values), ]))
  list(id = name, table = space$table, rows = rows - 1, keywords = space$keywords,
       expected = list(condensed = as.vector(d)))
}

clusterings <- list(
  clustering("kmeans", "places", k = 4),
  clustering("kmeans", "unscaled", k = 3),
  clustering("kmeans", "euclidean", k = 5),
  clustering("kmeans", "hellinger_wares", k = 4),
  clustering("kmedoids", "places", k = 4),
  clustering("kmedoids", "manhattan", k = 3),
  clustering("kmedoids", "gower", k = 3),
  clustering("kmedoids", "gower_weighted", k = 4),
  clustering("kmedoids", "brainerd_robinson", k = 4),
  clustering("kmedoids", "chisquare", k = 3),
  clustering("fanny", "euclidean", k = 3, fuzziness = 2),
  clustering("fanny", "gower", k = 3, fuzziness = 1.3),
  clustering("fanny", "braycurtis", k = 4, fuzziness = 1.5),
  clustering("cmeans", "logs", k = 3, fuzziness = 2),
  clustering("cmeans", "hellinger_pollen", k = 4, fuzziness = 1.5),
  clustering("single", "logs", k = 3),
  clustering("single", "braycurtis", k = 5),
  clustering("complete", "minkowski", k = 4),
  clustering("complete", "brainerd_robinson", k = 6),
  clustering("average", "gower", k = 5),
  clustering("average", "braycurtis", k = 6),
  clustering("mcquitty", "mahalanobis", k = 5),
  clustering("mcquitty", "chisquare", k = 5),
  clustering("ward", "euclidean", k = 5),
  clustering("ward", "hellinger_wares", k = 5),
  clustering("ward_d", "euclidean", k = 5),
  clustering("ward_d", "brainerd_robinson", k = 6),
  clustering("centroid", "aitchison", k = 5),
  clustering("centroid", "hellinger_pollen", k = 6),
  clustering("median", "logs", k = 5),
  clustering("median", "chisquare", k = 5),
  clustering("diana", "logs", k = 5),
  clustering("diana", "brainerd_robinson", k = 6),
  clustering("mona", "jaccard", k = 4)
)

# Output: a few lines for each case, so that a change can be read in a diff ------------------------

as_json <- function(value) jsonlite::toJSON(value, auto_unbox = TRUE, digits = 10, na = "null")

block <- function(items, brackets, indent) {
  lines <- paste0(indent, " ", items, collapse = ",\n")
  paste0(brackets[1], "\n", lines, "\n", indent, brackets[2])
}

members <- function(texts, indent) {
  block(sprintf('"%s": %s', names(texts), texts), c("{", "}"), indent)
}

case_json <- function(case) {
  texts <- sapply(case, as_json)
  texts[["expected"]] <- members(sapply(case$expected, as_json), "   ")
  members(texts, "  ")
}

cases_json <- function(cases) block(sapply(cases, case_json), c("[", "]"), " ")

versions <- c(list(R = format(getRversion())), sapply(PACKAGES, packageDescription,
                                                      fields = "Version", simplify = FALSE))
writeLines(members(c(
  about = as_json("Written by make_answers.R from the simulated tables. Rows count from 0."),
  versions = as_json(versions),
  distances = cases_json(lapply(names(spaces), distances)),
  clusterings = cases_json(clusterings)
), ""), "tests/reference/answers.json")
