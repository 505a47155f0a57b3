"""The works that a methods paragraph may cite, by the form in which it cites them."""

# fmt: off
REFERENCES = {
    "Aitchison 1986": "Aitchison, J. (1986). The statistical analysis of compositional data. "
        "London: Chapman and Hall.",
    "Anderson 2001": "Anderson, M. J. (2001). A new method for non-parametric multivariate "
        "analysis of variance. Austral Ecology 26, 32–46.",
    "Anderson 2006": "Anderson, M. J. (2006). Distance-based tests for homogeneity of multivariate "
        "dispersions. Biometrics 62, 245–253.",
    "Banfield & Raftery 1993": "Banfield, J. D. & Raftery, A. E. (1993). Model-based Gaussian and "
        "non-Gaussian clustering. Biometrics 49, 803–821.",
    "Benjamini & Hochberg 1995": "Benjamini, Y. & Hochberg, Y. (1995). Controlling the false "
        "discovery rate: a practical and powerful approach to multiple testing. Journal of the "
        "Royal Statistical Society B 57, 289–300.",
    "Bennett 1996": "Bennett, K. D. (1996). Determination of the number of zones in a "
        "biostratigraphical sequence. New Phytologist 132, 155–170.",
    "Bezdek 1981": "Bezdek, J. C. (1981). Pattern recognition with fuzzy objective function "
        "algorithms. New York: Plenum.",
    "Biernacki et al. 2000": "Biernacki, C., Celeux, G. & Govaert, G. (2000). Assessing a mixture "
        "model for clustering with the integrated completed likelihood. IEEE Transactions on "
        "Pattern Analysis and Machine Intelligence 22, 719–725.",
    "Campello et al. 2013": "Campello, R. J. G. B., Moulavi, D. & Sander, J. (2013). Density-based "
        "clustering based on hierarchical density estimates. Lecture Notes in Computer Science "
        "7819, 160–172.",
    "Chavent et al. 2018": "Chavent, M., Kuentz-Simonet, V., Labenne, A. & Saracco, J. (2018). "
        "ClustGeo: an R package for hierarchical clustering with spatial constraints. "
        "Computational Statistics 33, 1799–1822.",
    "Chazal et al. 2013": "Chazal, F., Guibas, L. J., Oudot, S. Y. & Skraba, P. (2013). "
        "Persistence-based clustering in Riemannian manifolds. Journal of the ACM 60(6), 41.",
    "Clark & Evans 1954": "Clark, P. J. & Evans, F. C. (1954). Distance to nearest neighbor as a "
        "measure of spatial relationships in populations. Ecology 35, 445–453.",
    "Cohen 1988": "Cohen, J. (1988). Statistical power analysis for the behavioral sciences, 2nd "
        "edition. Hillsdale: Erlbaum.",
    "Dempster et al. 1977": "Dempster, A. P., Laird, N. M. & Rubin, D. B. (1977). Maximum "
        "likelihood from incomplete data via the EM algorithm. Journal of the Royal Statistical "
        "Society B 39, 1–38.",
    "Ester et al. 1996": "Ester, M., Kriegel, H.-P., Sander, J. & Xu, X. (1996). A density-based "
        "algorithm for discovering clusters in large spatial databases with noise. Proceedings of "
        "KDD-96, 226–231.",
    "Gower 1967": "Gower, J. C. (1967). A comparison of some methods of cluster analysis. "
        "Biometrics 23, 623–637.",
    "Gower 1971": "Gower, J. C. (1971). A general coefficient of similarity and some of its "
        "properties. Biometrics 27, 857–871.",
    "Grimm 1987": "Grimm, E. C. (1987). CONISS: a FORTRAN 77 program for stratigraphically "
        "constrained cluster analysis by the method of incremental sum of squares. Computers & "
        "Geosciences 13, 13–35.",
    "Hartigan & Wong 1979": "Hartigan, J. A. & Wong, M. A. (1979). Algorithm AS 136: a k-means "
        "clustering algorithm. Applied Statistics 28, 100–108.",
    "Heaton et al. 2020": "Heaton, T. J. et al. (2020). Marine20: the marine radiocarbon age "
        "calibration curve (0–55,000 cal BP). Radiocarbon 62, 779–820.",
    "Hennig 2010": "Hennig, C. (2010). Methods for merging Gaussian mixture components. Advances "
        "in Data Analysis and Classification 4, 3–34.",
    "Hogg et al. 2020": "Hogg, A. G. et al. (2020). SHCal20 Southern Hemisphere calibration, "
        "0–55,000 years cal BP. Radiocarbon 62, 759–778.",
    "Holm 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
        "Scandinavian Journal of Statistics 6, 65–70.",
    "Kaufman & Rousseeuw 1990": "Kaufman, L. & Rousseeuw, P. J. (1990). Finding groups in data: an "
        "introduction to cluster analysis. New York: Wiley.",
    "Lloyd 1982": "Lloyd, S. P. (1982). Least squares quantization in PCM. IEEE Transactions on "
        "Information Theory 28, 129–137.",
    "McQuitty 1966": "McQuitty, L. L. (1966). Similarity analysis by reciprocal pairs for discrete "
        "and continuous data. Educational and Psychological Measurement 26, 825–831.",
    "Myllymäki et al. 2017": "Myllymäki, M., Mrkvička, T., Grabarnik, P., Seijo, H. & Hahn, U. "
        "(2017). Global envelope tests for spatial processes. Journal of the Royal Statistical "
        "Society B 79, 381–404.",
    "Ord & Getis 1995": "Ord, J. K. & Getis, A. (1995). Local spatial autocorrelation statistics: "
        "distributional issues and an application. Geographical Analysis 27, 286–306.",
    "Reimer et al. 2020": "Reimer, P. J. et al. (2020). The IntCal20 Northern Hemisphere "
        "radiocarbon age calibration curve (0–55 cal kBP). Radiocarbon 62, 725–757.",
    "Ripley 1977": "Ripley, B. D. (1977). Modelling spatial patterns. Journal of the Royal "
        "Statistical Society B 39, 172–212.",
    "Schubert & Rousseeuw 2021": "Schubert, E. & Rousseeuw, P. J. (2021). Fast and eager k-medoids "
        "clustering: O(k) runtime improvement of the PAM, CLARA, and CLARANS algorithms. "
        "Information Systems 101, 101804.",
    "Shi & Malik 2000": "Shi, J. & Malik, J. (2000). Normalized cuts and image segmentation. IEEE "
        "Transactions on Pattern Analysis and Machine Intelligence 22, 888–905.",
    "Sneath 1957": "Sneath, P. H. A. (1957). The application of computers to taxonomy. Journal of "
        "General Microbiology 17, 201–226.",
    "Sokal & Michener 1958": "Sokal, R. R. & Michener, C. D. (1958). A statistical method for "
        "evaluating systematic relationships. University of Kansas Science Bulletin 38, 1409–1438.",
    "Sørensen 1948": "Sørensen, T. (1948). A method of establishing groups of equal amplitude in "
        "plant sociology based on similarity of species content. Biologiske Skrifter 5(4), 1–34.",
    "Tibshirani et al. 2001": "Tibshirani, R., Walther, G. & Hastie, T. (2001). Estimating the "
        "number of clusters in a data set via the gap statistic. Journal of the Royal Statistical "
        "Society B 63, 411–423.",
    "Ward 1963": "Ward, J. H. (1963). Hierarchical grouping to optimize an objective function. "
        "Journal of the American Statistical Association 58, 236–244.",
    "Wessel & Smith 1996": "Wessel, P. & Smith, W. H. F. (1996). A global, self-consistent, "
        "hierarchical, high-resolution shoreline database. Journal of Geophysical Research "
        "101(B4), 8741–8743.",
    "Whallon 1984": "Whallon, R. (1984). Unconstrained clustering for the analysis of spatial "
        "distributions in archaeology. In H. J. Hietala (ed.), Intrasite spatial analysis in "
        "archaeology, 242–277. Cambridge: Cambridge University Press.",
}
# fmt: on


def cited(text: str) -> list[str]:
    """The full references of the works that a text cites."""
    return [reference for citation, reference in REFERENCES.items() if citation in text]
