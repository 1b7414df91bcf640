# Prints the results of one package, fixest or clubSandwich, on panel.csv.
package <- commandArgs(TRUE)[1]
suppressMessages(library(package, character.only = TRUE))
panel <- read.csv("panel.csv")

row <- function(formula, flags, term, estimate, se, df, p) {
  term <- gsub("arm([abc])", "arm=\\1", term)
  numbers <- lapply(list(estimate = estimate, se = se, df = df, p = p), sprintf, fmt = "%.15g")
  data.frame(version = paste(package, packageVersion(package)), formula, flags, term, numbers)
}

with_fixest <- function(formula, cluster, count = "nested") {
  rule <- ssc(K.fixef = if (count == "full") "full" else "nonnested", G.df = "conventional")
  fit <- feols(as.formula(formula), panel, fixef.rm = "none", fixef.tol = 1e-11, ssc = rule,
               cluster = strsplit(cluster, ",")[[1]])
  table <- coeftable(fit)
  flags <- paste("--vcov cr1 --cluster", cluster, "--count-effects", count)
  row(formula, flags, rownames(table), table[, 1], table[, 2], degrees_freedom(fit, "t"), table[, 4])
}

# lm has the effects as dummies.
with_clubsandwich <- function(formula, cluster, type) {
  parts <- strsplit(formula, " | ", fixed = TRUE)[[1]]
  dummies <- if (length(parts) == 2) paste("+", gsub("(\\w+)", "factor(\\1)", parts[2])) else ""
  fit <- lm(as.formula(paste(parts[1], dummies)), panel)
  terms <- grep(if (dummies == "") "^$" else "factor|Intercept", names(coef(fit)), invert = TRUE, value = TRUE)
  table <- coef_test(fit, type, cluster = panel[[cluster]], coefs = terms,
                     test = if (type == "CR2") "Satterthwaite" else "naive-t")
  flags <- paste("--cluster", cluster, "--vcov", tolower(sub("S", "", type)))
  row(formula, flags, terms, table$beta, table$SE, table[[grep("^df", names(table))]], table[[grep("^p_", names(table))]])
}

rows <- if (package == "fixest") {
  rbind(with_fixest("y ~ x * arm + z", "firm"), with_fixest("y ~ x * arm | firm", "firm"),
        with_fixest("y ~ x * arm | firm", "firm", "full"), with_fixest("y ~ x + z | firm", "industry"),
        with_fixest("y ~ x + z | firm", "year"), with_fixest("y ~ x + z | firm + year", "firm"),
        with_fixest("y ~ x + z | firm + year + shift", "industry"), with_fixest("y ~ x + z", "firm,year"),
        with_fixest("y ~ x + z | firm + year", "firm,year"), with_fixest("y ~ x + z | shift", "firm,year"))
} else {
  do.call(rbind, c(
    lapply(c("CR0", "CR1S", "CR2", "CR3"), function(type) with_clubsandwich("y ~ x * arm + z", "firm", type)),
    lapply(c("y ~ arm + arm:x", "y ~ 0 + arm + z", "y ~ (x + z) * arm"), with_clubsandwich, "industry", "CR2"),
    lapply(c("firm", "industry", "year"), function(cluster) with_clubsandwich("y ~ x * arm | firm", cluster, "CR2")),
    lapply(c("firm", "year", "shift"), function(cluster) with_clubsandwich("y ~ x + z | firm + year", cluster, "CR2")),
    list(with_clubsandwich("y ~ x + z | firm + year + shift", "industry", "CR2"),
         with_clubsandwich("y ~ x + z | industry", "firm", "CR2"),
         with_clubsandwich("y ~ x + z | year", "firm", "CR3"),
         with_clubsandwich("y ~ x + z | year + shift", "industry", "CR3"))))
}
write.csv(rows, row.names = FALSE)
