# The contrasts of `querist study analyse` on the stored study, by fixest and emmeans.
library(fixest)
rounds <- subset(read.csv("../fixtures/study-format-1/rounds.csv"), included == 1)
rounds$task <- factor(rounds$task)
rounds$trained <- as.numeric(rounds$arm == "trained")

contrasts_of <- function(outcome, terms, counts = NULL) {
  rows <- rounds[!is.na(rounds[[outcome]]), ]
  model <- feols(as.formula(paste(outcome, "~", terms, "+ task")), rows, cluster = ~participant,
                 ssc = ssc(K.fixef = "full"))
  grid <- emmeans::emmeans(model, "trained", by = if (!is.null(counts)) "questions", data = rows,
                           at = c(list(trained = 0:1), if (!is.null(counts)) list(questions = counts)),
                           vcov. = vcov(model), df = length(unique(rows$participant)) - 1)
  found <- as.data.frame(emmeans::contrast(grid, "trt.vs.ctrl", adjust = "none"))
  data.frame(outcome, within = if (is.null(counts)) "" else paste0("questions=", found$questions),
             estimate = found$estimate, se = found$SE, p = found$p.value)
}

family_of <- function(family, found) cbind(family, found, p_adjusted = p.adjust(found$p, "BH"))

process <- names(rounds)[match("questions", names(rounds)):match("total_tokens", names(rounds))]
shared <- sort(intersect(rounds$questions[rounds$trained == 0], rounds$questions[rounds$trained == 1]))
spline <- sprintf("trained * splines::ns(questions, knots = %s, Boundary.knots = %s)",
                  deparse(unname(quantile(rounds$questions, 1:2 / 3))), deparse(range(rounds$questions)))
write.csv(row.names = FALSE, quote = FALSE, rbind(
  family_of("quality", contrasts_of("recovery", "trained")),
  family_of("quality-adjusted", contrasts_of("recovery", "trained + questions")),
  family_of("process", do.call(rbind, lapply(process, function(outcome) {
    contrasts_of(outcome, if (outcome == "questions") "trained" else "trained + questions")
  }))),
  family_of("matched", contrasts_of("recovery", spline, shared))
))
