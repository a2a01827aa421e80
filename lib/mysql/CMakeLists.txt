set(ROWTAP_MYSQL_CLIENT "" CACHE STRING
    "The MySQL client library: a pkg-config module or .pc file. By default libmariadb, or else mysqlclient")

if(ROWTAP_MYSQL_CLIENT)
    pkg_check_modules(MYSQL_CLIENT REQUIRED IMPORTED_TARGET GLOBAL ${ROWTAP_MYSQL_CLIENT})
else()
    pkg_search_module(MYSQL_CLIENT REQUIRED IMPORTED_TARGET GLOBAL libmariadb mysqlclient)
endif()
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET GLOBAL libzstd)

rowtap_add_library(rowtap-mysql
    FOLDERS .
    DEPENDS PkgConfig::MYSQL_CLIENT PkgConfig::ZLIB PkgConfig::ZSTD)
