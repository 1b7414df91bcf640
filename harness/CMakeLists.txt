querist_layer(harness
  PUBLIC querist_metrics nlohmann_json::nlohmann_json
  PRIVATE querist::plugin ${CMAKE_DL_LIBS} CURL::libcurl ICU::uc LibArchive::LibArchive OpenSSL::Crypto TBB::tbb ZLIB::ZLIB)
