target_sources(spide_core PRIVATE
    classes.cpp fastmap.cpp kernels.cpp kmeans.cpp marker.cpp methods.cpp neighbourhoods.cpp raster.cpp
    skm.cpp ssc.cpp thumbnail.cpp)
