"""CoLV (Zhan et al. 2021). `config`, `signals`, `window` and `prompt` import no torch."""
