# An example of a method of your own (docs/own-methods.md). In each patient it regresses a gene's
# expression in the index cells on the niche density. Welch's t test then compares the patients' slopes.
#   Rscript patient_slopes.R COHORT_FOLDER DENSITIES_CSV OUTPUT_CSV
library(Matrix)

args <- commandArgs(trailingOnly = TRUE)
counts <- readMM(gzfile(file.path(args[1], "matrix.mtx.gz")))
genes <- read.delim(file.path(args[1], "features.tsv"), header = FALSE)[[1]]
cells <- read.csv(file.path(args[1], "cells.csv"))
density <- log1p(read.csv(args[2]))

# Cells are not scaled by their total count, which would spread a strong effect to every other gene.
expression <- log1p(as(counts, "CsparseMatrix"))

# A p-value for each row of two matrices of genes x patients.
welch <- function(a, b) {
  variance_of_mean <- function(x) rowSums((x - rowMeans(x))^2) / (ncol(x) - 1) / ncol(x)
  va <- variance_of_mean(a)
  vb <- variance_of_mean(b)
  df <- (va + vb)^2 / (va^2 / (ncol(a) - 1) + vb^2 / (ncol(b) - 1))
  2 * pt(-abs(rowMeans(a) - rowMeans(b)) / sqrt(va + vb), df)
}

results <- data.frame(gene = character(), index = character(), niche = character(), p = numeric())
for (index in names(density)) {
  patients <- split(which(cells$cell_type == index), cells$sample_id[cells$cell_type == index])
  patients <- patients[lengths(patients) >= 10]
  responds <- vapply(patients, function(i) cells$condition[i[1]] == "Responder", logical(1))
  if (sum(responds) < 2 || sum(!responds) < 2) next
  for (niche in setdiff(names(density), index)) {
    slopes <- sapply(patients, function(i) {
      x <- density[i, niche] - mean(density[i, niche])
      as.vector(expression[, i] %*% x) / sum(x^2)
    })
    p <- welch(slopes[, responds], slopes[, !responds])
    results <- rbind(results, data.frame(gene = genes, index, niche, p))
  }
}
write.csv(results, args[3], row.names = FALSE)
