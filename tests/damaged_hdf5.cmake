# For CTest. HDF5 has no frame pointers, so only the slow unwinder shows LeakSanitizer that a leak in these
# tests is the one in cmake/library_leaks.txt.
set_tests_properties(io.DamagedHdf5.IsToldFromOneThatIsTooNew
                     store.Store.AChangedByteIsRefusedUnlessNothingReadsIt
                     end_to_end.Faults.EveryCommandRefusesADamagedStoreAndLeavesIt
                     PROPERTIES ENVIRONMENT ASAN_OPTIONS=fast_unwind_on_malloc=0)
