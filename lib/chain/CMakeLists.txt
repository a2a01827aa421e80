rowtap_add_library(rowtap-chain
    DESCRIPTION "The chain store of rowtap, and its driver"
    FOLDERS .
    PACKAGES zlib libzstd)
