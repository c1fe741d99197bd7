# Times the R tools on a simulated cohort folder, and prints spide's times beside them.
# Run by tools/benchmark_peers:  Rscript benchmark_peers.R COHORT_FOLDER BENCHMARK_CSV

arguments <- commandArgs(trailingOnly = TRUE)
in_cohort <- function(name) file.path(arguments[1], name)
counts <- Matrix::readMM(gzfile(in_cohort("matrix.mtx.gz")))
cells <- read.csv(in_cohort("cells.csv"))
truth <- read.csv(in_cohort("truth.csv"))

cpu_seconds <- function(work) sum(system.time(work)[c("user.self", "sys.self")])

log_densities <- function(sample, sigma = 50) {
  inside <- function(at) pnorm((max(at) - at) / sigma) - pnorm((min(at) - at) / sigma)
  kernel <- exp(-as.matrix(dist(sample[c("x", "y")]))^2 / (2 * sigma^2))
  sources <- outer(sample$cell_type, c("A", "B", "C"), "==") / (2 * inside(sample$x) * inside(sample$y))
  as.data.frame(log1p(kernel %*% sources))
}

# The 19 fixed columns of the celltype-response design.
z <- as.matrix(unsplit(lapply(split(cells, cells$sample_id), log_densities), cells$sample_id))
type <- outer(cells$cell_type, c("A", "B", "C"), "==") + 0
responder <- cells$condition == "Responder"
slopes <- function(types) do.call(cbind, lapply(types, function(k) type[, k] * z[, -k]))
design <- cbind(type, z, type * responder, slopes(2:3), slopes(1:3) * responder)
colnames(design) <- paste0("column", seq_len(ncol(design)))
stopifnot(ncol(design) == 19)

# Evenly spaced genes have the categories in their true proportions.
genes <- round(seq(1, nrow(counts), length.out = 200))
subset <- as.matrix(counts[genes, ])
invisible(glmGamPoi::glm_gp(subset[1:5, ], design, size_factors = FALSE))
glm_gp_ms <- 1000 * cpu_seconds(glmGamPoi::glm_gp(subset, design, size_factors = FALSE)) / length(genes)

genes <- round(seq(1, nrow(counts), length.out = 2000))
n_draws <- length(genes) * ncol(counts)
rnbinom_ns <- 1e9 * cpu_seconds(rnbinom(n_draws, size = 1 / truth$psi[genes], mu = truth$mean[genes])) / n_draws

ours <- read.csv(arguments[2])
ours$name <- basename(ours$name)
simulation <- ours$name == "simulate"
peer_ms <- nrow(counts) * ifelse(simulation, rnbinom_ns * ncol(counts) / 1e6, glm_gp_ms)
cat(sprintf("\n%d genes x %d cells. glm_gp: %.1f ms a gene. rnbinom: %.0f ns a draw.\n\n",
            nrow(counts), ncol(counts), glm_gp_ms, rnbinom_ns))
cat("BLAS:", extSoftVersion()[["BLAS"]], "\n\n")
print(data.frame(step = ours$name, cpu_seconds = round(ours$cpu_time / 1000, 3),
                 ns_an_entry = round(1e6 * ours$cpu_time / prod(dim(counts)), 1),
                 peer = ifelse(simulation, "rnbinom", "glm_gp"), times_faster = round(peer_ms / ours$cpu_time)),
      row.names = FALSE)
