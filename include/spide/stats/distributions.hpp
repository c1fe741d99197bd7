#pragma once

namespace spide {

// Tails keep their relative accuracy however small they are. NaN gives NaN; nothing throws.

/// P(Z ≤ z).
[[nodiscard]] double normal_cdf(double z);

/// P(|T| > |t|) for Student's t; an infinite `df` means the normal distribution.
[[nodiscard]] double student_two_sided_p(double t, double df);

/// P(χ² > x).
[[nodiscard]] double chi_squared_upper_tail(double x, double df);

/// The distribution of log F(df1, df2). One of the two may be infinite: F(d, ∞) is χ²_d / d.
class LogF {
public:
    LogF(double df1, double df2);

    [[nodiscard]] double log_density(double x) const;
    /// log P(log F > x), finite even where P underflows.
    [[nodiscard]] double log_upper_tail(double x) const;
    /// The inverse of log_upper_tail, best for tails below ½.
    [[nodiscard]] double upper_quantile(double log_tail) const;
    /// The distribution of −log F, whose upper tail is this one's lower.
    [[nodiscard]] LogF mirrored() const { return {2 * b_, 2 * a_}; }

private:
    double a_;  ///< Half the numerator's degrees of freedom.
    double b_;  ///< Half the denominator's degrees of freedom.
    double log_constant_;
};

}  // namespace spide
