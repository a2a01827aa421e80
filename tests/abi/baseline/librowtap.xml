<abi-corpus version="2.1" soname="librowtap.so.1">
 <elf-function-symbols>
  <elf-symbol name="rowtap_allocator_set" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_arrow_export_next" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_arrow_export_schema" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_batch_count" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_batch_event" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_batch_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_batch_offset" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_capture_ack" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_capture_close" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_capture_descriptor" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_capture_open" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_capture_open_between" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_capture_poll" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_capture_set" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_capture_stats" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_capture_table_stats" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_capture_wake" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_capture_write_metrics" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chunk_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_chunk_parse" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_column_name_after" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_comparator_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_comparator_new" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_condition_test" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_accepts" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_chooses" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_driver" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_get" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_get_number" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_is_set" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_key_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_log" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_log_table" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_new" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_password" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_set" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_config_set_hooks" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_debezium_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_debezium_new" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_debezium_write_lines" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_debezium_write_records" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_error_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_error_locate" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_error_set" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_json_write_batch" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_json_write_chunk" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_json_write_offset" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_key_compare" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_memory_commit" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_memory_create_table" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_memory_disconnect" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_memory_driver" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_memory_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_memory_new" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_net_add" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_net_bytes" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_net_clear" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_net_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_net_new" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_net_next" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_offset_add_table" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_offset_apply" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_offset_compare" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_offset_diff" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_offset_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_offset_head" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_offset_new" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_offset_parse" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_offset_retain" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_offset_serialize" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_offset_table" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_option_at" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_pipeline_close" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_pipeline_has_target" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_pipeline_open" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_pipeline_step" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_pipeline_watch" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_pipeline_write_metrics" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_range_locate" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_reallocate" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_row_is_fetched" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_row_value" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_run" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_schema_add_column" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_schema_add_key_part" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_schema_apply_rules" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_schema_column" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_schema_find_column" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_schema_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_schema_key_part" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_schema_new" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_schema_retain" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_schema_table" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_ack" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_adopt_rules" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_cancel" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_check" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_close" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_connect" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_drop" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_estimate_rows" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_fix_offset" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_inspect_log" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_locate" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_measure_lag" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_new" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_open" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_plan_next" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_read_next" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_source_read_start" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_status_is_retryable" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_status_name" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_steps_free" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_steps_new" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_store_checkpoint" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_store_close" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_store_commit" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_store_open" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_target_drop" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_target_read_offset" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_value_compare" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_value_text" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
  <elf-symbol name="rowtap_version" type="func-type" binding="global-binding" visibility="default-visibility" is-defined="yes" />
 </elf-function-symbols>
 <abi-instr address-size="64" path="api" language="LANG_C11">
  <array-type-def dimensions="1" type-id="9c313c2d" size-in-bits="192" id="c5bff621">
   <subrange length="3" type-id="f0981eeb" id="56f209d2" />
  </array-type-def>
  <array-type-def dimensions="1" type-id="a84c031d" size-in-bits="2048" id="d1617432">
   <subrange length="256" type-id="f0981eeb" id="36e5b9fa" />
  </array-type-def>
  <class-decl name="ArrowArray" size-in-bits="640" is-struct="yes" visibility="default" id="70f30c37">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="length" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="null_count" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="offset" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="n_buffers" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="n_children" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="buffers" type-id="63e171df" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="children" type-id="4d254e8f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="dictionary" type-id="18988cbf" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="release" type-id="25c39576" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="private_data" type-id="eaa32e2f" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="ArrowSchema" size-in-bits="576" is-struct="yes" visibility="default" id="d2141ee9">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="format" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="metadata" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="flags" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="n_children" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="children" type-id="af7ca5a1" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="dictionary" type-id="9f930c51" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="release" type-id="7a5936e0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="private_data" type-id="eaa32e2f" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_arrow_options" size-in-bits="256" is-struct="yes" visibility="default" id="0148daeb">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="misfit" type-id="7e6adfae" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="96">
    <var-decl name="time_of_day" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="prefix" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="with_fetched" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="200">
    <var-decl name="with_order" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_batch" is-struct="yes" visibility="default" id="5d1fe447" is-declaration-only="yes">
      </class-decl>
  <class-decl name="rowtap_block" is-struct="yes" visibility="default" id="d1f351b6" is-declaration-only="yes">
      </class-decl>
  <class-decl name="rowtap_bound" size-in-bits="128" is-struct="yes" visibility="default" id="636126df">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="key" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="after" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_bytes" size-in-bits="128" is-struct="yes" visibility="default" id="65f1e878">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="data" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_capture" is-struct="yes" visibility="default" id="80991bfd" is-declaration-only="yes">
      </class-decl>
  <class-decl name="rowtap_chosen_table" size-in-bits="192" is-struct="yes" visibility="default" id="0f5025ac">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="space" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="local_name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="schema" type-id="347368c0" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_chunk" size-in-bits="512" is-struct="yes" visibility="default" id="b67392f6">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="range" type-id="7e6fc523" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="blob" type-id="73e074dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="has_masked_key" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_column" size-in-bits="512" is-struct="yes" visibility="default" id="9478956b">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="type_name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="type" type-id="6cb24406" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="224">
    <var-decl name="nullable" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="precision" type-id="3ff5601b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="288">
    <var-decl name="scale" type-id="3ff5601b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="fill" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="previous_name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="masked" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_comparator" size-in-bits="256" is-struct="yes" visibility="default" id="46420fa5">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="order" type-id="e6134471" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="context" type-id="eaa32e2f" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_condition" size-in-bits="704" is-struct="yes" visibility="default" id="e5a31c92">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="kind" type-id="1d005376" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="columns" type-id="ee21e71c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="column_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="values" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="value_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="from_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="parts" type-id="6e8bee0b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="part_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="other" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="other_columns" type-id="ee21e71c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="other_table" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_config" is-struct="yes" visibility="default" id="88dc9403" is-declaration-only="yes">
      </class-decl>
  <class-decl name="rowtap_debezium" is-struct="yes" visibility="default" id="5ab82dec" is-declaration-only="yes">
      </class-decl>
  <class-decl name="rowtap_debezium_record" size-in-bits="576" is-struct="yes" visibility="default" id="840baf58">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="topic" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="key" type-id="73e074dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="value" type-id="73e074dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="header_name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="header_value" type-id="73e074dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="event" type-id="96c030a8" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_driver" size-in-bits="2880" is-struct="yes" visibility="default" id="8d3499f3">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="options" type-id="a43dff33" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="context" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="open" type-id="fb5ec5be" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="interrupt" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="close" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="connect" type-id="24a58298" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="disconnect" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="list_tables" type-id="10daeb22" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="describe" type-id="dcfdcb70" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="logs_old_rows" type-id="30e8b32e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="check" type-id="fe72a876" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="drop" type-id="63292120" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="estimate" type-id="58ff3e89" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="find_key" type-id="9ff52467" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="locate" type-id="45fb4a18" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="read_start" type-id="2b909d5c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1152">
    <var-decl name="read_next" type-id="ffb82b89" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1216">
    <var-decl name="read_end" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1280">
    <var-decl name="watermark" type-id="a728e481" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1344">
    <var-decl name="log_open" type-id="812fabf3" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1408">
    <var-decl name="log_started_inside" type-id="ff6083b8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1472">
    <var-decl name="log_next" type-id="8064a111" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1536">
    <var-decl name="log_position" type-id="f08def86" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1600">
    <var-decl name="log_unpin" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1664">
    <var-decl name="log_mark" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1728">
    <var-decl name="log_confirm" type-id="3f8e06f7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1792">
    <var-decl name="log_close" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1856">
    <var-decl name="measure_log" type-id="e17f439e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1920">
    <var-decl name="log_unfollow" type-id="76794904" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1984">
    <var-decl name="log_follow" type-id="c88f0160" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2048">
    <var-decl name="awaits_dropped_tables" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2112">
    <var-decl name="order_plan" type-id="8932a9a5" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2176">
    <var-decl name="log_trace" type-id="617c4e4c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2240">
    <var-decl name="restrict_reads" type-id="de046464" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2304">
    <var-decl name="copy_order" type-id="7063f734" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2368">
    <var-decl name="estimate_many" type-id="55c16f88" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2432">
    <var-decl name="read_ahead" type-id="68bc7051" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2496">
    <var-decl name="count_page_reads" type-id="f0bce5fc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2560">
    <var-decl name="inspect_log" type-id="4e97c3c8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2624">
    <var-decl name="lookup_start" type-id="a473634a" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2688">
    <var-decl name="recognize" type-id="63292120" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2752">
    <var-decl name="stop_statement" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="2816">
    <var-decl name="point_of_label" type-id="09e7b24d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_earlier_table" size-in-bits="192" is-struct="yes" visibility="default" id="68c5309c">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="since" type-id="dae7e388" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_error" size-in-bits="320" is-struct="yes" visibility="default" id="87b76ca5">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="status" type-id="40326cd8" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="message" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="remedy" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="table" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="position" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_event" size-in-bits="1472" is-struct="yes" visibility="default" id="97563c9b">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="op" type-id="c5be2b31" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="before" type-id="b18327aa" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="after" type-id="b18327aa" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="before_is_key" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="456">
    <var-decl name="key_changed" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="transaction" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="ordinal" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="point" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="xid" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="commit_time_us" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="prefix" type-id="73e074dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="content" type-id="73e074dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1152">
    <var-decl name="set_change" type-id="eb5a0307" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1216">
    <var-decl name="step" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1280">
    <var-decl name="renamed_from" type-id="c41e81d0" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1344">
    <var-decl name="table_index" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1408">
    <var-decl name="previous_schema" type-id="6ffb2191" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_finished_range" size-in-bits="320" is-struct="yes" visibility="default" id="6796ce65">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="range" type-id="7e6fc523" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="watermark" type-id="532590fa" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_head" size-in-bits="1344" is-struct="yes" visibility="default" id="b36e116f">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="driver" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="identity" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="key_order" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="position" type-id="070d6461" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="transaction" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="ordinal" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="begun" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="pending_xids" type-id="a6798dcc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="pending_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="generation" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="selection" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="read_until" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="copying" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1152">
    <var-decl name="replay_end" type-id="bc3cab11" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1216">
    <var-decl name="lists_all_tables" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1280">
    <var-decl name="departed" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_hooks" size-in-bits="384" is-struct="yes" visibility="default" id="6e2775bf">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="context" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="log" type-id="11fcbe49" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="password" type-id="3715e5e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="comparator" type-id="829f3304" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="log_table" type-id="7463d5a8" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_key_part" size-in-bits="256" is-struct="yes" visibility="default" id="389cfe64">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="column" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="descending" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="136">
    <var-decl name="ordered_by_server" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="collation" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_log_extent" size-in-bits="576" is-struct="yes" visibility="default" id="950b867a">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="end" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="lag_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="retained_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="replay" type-id="c46e0601" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="replay_lag_ms" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="replay_lag_bytes" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="limit_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="limit_ms" type-id="9da381c4" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_log_status" size-in-bits="576" is-struct="yes" visibility="default" id="990b2ae8">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="end" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="lag_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="retained_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="limit_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="limit_ms" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="aged_ms" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="readers" type-id="95e97e5e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="544">
    <var-decl name="is_overtaken" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_lookup_request" size-in-bits="256" is-struct="yes" visibility="default" id="4ad19d79">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="keys" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="key_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="unwanted" type-id="d8e6b335" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_memory" is-struct="yes" visibility="default" id="de2d911a" is-declaration-only="yes">
      </class-decl>
  <class-decl name="rowtap_memory_change" size-in-bits="768" is-struct="yes" visibility="default" id="339dcd7b">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="op" type-id="c5be2b31" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="table" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="key" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="key_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="row" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="column_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="column" type-id="66454a62" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="prefix" type-id="73e074dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="content" type-id="73e074dd" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_net" is-struct="yes" visibility="default" id="17de5134" is-declaration-only="yes">
      </class-decl>
  <class-decl name="rowtap_net_change" size-in-bits="384" is-struct="yes" visibility="default" id="260eb1b1">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="op" type-id="c5be2b31" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="before" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="after" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="key_changed" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="count" type-id="9c313c2d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_offset" is-struct="yes" visibility="default" id="68e36b9e" is-declaration-only="yes">
      </class-decl>
  <class-decl name="rowtap_option" size-in-bits="576" is-struct="yes" visibility="default" id="b4d76ed0">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="key" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="kind" type-id="4286c3ce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="160">
    <var-decl name="role" type-id="a39a38b4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="default_value" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="min" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="max" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="choices" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="secret" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="help" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_order_request" size-in-bits="320" is-struct="yes" visibility="default" id="1d668d3d">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="comparator" type-id="829f3304" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="icu_locale" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="icu_locale_with_strength" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="icu_version" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_pipeline" size-in-bits="64" is-struct="yes" visibility="default" id="213d61ef">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="capture" type-id="5378418d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_point" size-in-bits="128" is-struct="yes" visibility="default" id="ef0b2bfd">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="epoch" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="32">
    <var-decl name="file" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="offset" type-id="9c313c2d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_position" size-in-bits="256" is-struct="yes" visibility="default" id="5e0f56c6">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="point" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="text" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="state" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_range" size-in-bits="256" is-struct="yes" visibility="default" id="6841084e">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="from" type-id="ed6ae1de" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="to" type-id="ed6ae1de" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_read_request" size-in-bits="640" is-struct="yes" visibility="default" id="bbded657">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="range" type-id="7e6fc523" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="max_rows" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="floor" type-id="0c744561" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="unwanted" type-id="cfe2266a" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="sample_one_in" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="stored" type-id="04bb16cc" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_record" size-in-bits="1216" is-struct="yes" visibility="default" id="4151ce80">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="kind" type-id="7a2ee876" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="label" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="point" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="xid" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="commit_time_us" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="ordinal" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="table" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="before" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="after" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="before_is_key" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="prefix" type-id="73e074dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="content" type-id="73e074dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="reason" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="set_changes" type-id="eb5a0307" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1152">
    <var-decl name="set_change_count" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_row" size-in-bits="128" is-struct="yes" visibility="default" id="bf1c797f">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="block" type-id="1571480b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="index" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_schema" is-struct="yes" visibility="default" id="a3eb0502" is-declaration-only="yes">
      </class-decl>
  <class-decl name="rowtap_set_change" size-in-bits="1024" is-struct="yes" visibility="default" id="bb9b8000">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="where" type-id="996f0ab3" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="columns" type-id="ee21e71c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="values" type-id="c78a58b7" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="column_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="reads_follow" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="table" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_source" is-struct="yes" visibility="default" id="1738ac3c" is-declaration-only="yes">
      </class-decl>
  <class-decl name="rowtap_stats" size-in-bits="1152" is-struct="yes" visibility="default" id="f28b4870">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="table_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="buffered_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="chunk_retries" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="reconnects" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="order_mismatches" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="max_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="lag_ms" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="lag_bytes" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="retained_bytes" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="replay" type-id="c46e0601" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="replay_lag_ms" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="replay_lag_bytes" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="replay_pauses" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="connected" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="answered_us" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="limit_bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="limit_ms" type-id="9da381c4" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_step" size-in-bits="384" is-struct="yes" visibility="default" id="39c8212b">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="kind" type-id="7590f4bf" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="old_column" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="new_column" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="new_name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="keeps_rows" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_steps" size-in-bits="192" is-struct="yes" visibility="default" id="4e0c7d88">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="steps" type-id="2d3e379a" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="origins" type-id="ee21e71c" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_store" size-in-bits="192" is-struct="yes" visibility="default" id="f1be951a">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="offset" type-id="bc3cab11" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="note" type-id="73e074dd" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_stored_scan" size-in-bits="512" is-struct="yes" visibility="default" id="9003a206">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="read_count" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="bounds" type-id="c20ddbcc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="bound_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="notes" type-id="c5bff621" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="has_more" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="place" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_table" size-in-bits="448" is-struct="yes" visibility="default" id="e8c1465b">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="space" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="local_name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="column_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="key_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="detail" type-id="73e074dd" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_table_progress" size-in-bits="896" is-struct="yes" visibility="default" id="174fd0e7">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="schema" type-id="6ffb2191" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="phase" type-id="a1c828dd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="ranges" type-id="31e66f98" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="range_count" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="never_copied" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="reason" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="since" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="aliases" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="scope" type-id="6e8bee0c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="next_scope" type-id="6e8bee0c" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="rows_copied" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="sealed_ranges" type-id="80f4b756" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_table_stats" size-in-bits="2816" is-struct="yes" visibility="default" id="0ea403c7">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="snapshot_done" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="estimated_rows" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="rows_read" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="changes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="bytes" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="set_aside" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="new_copies" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="stale" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="rows_copied" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="new_copy_us" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="new_copy_cause" type-id="d1617432" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_target" size-in-bits="1152" is-struct="yes" visibility="default" id="55e30354">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="name" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="context" type-id="eaa32e2f" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="commit_ms" type-id="95e97e5e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="224">
    <var-decl name="splits_transactions" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="256">
    <var-decl name="open" type-id="b434abeb" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="write" type-id="71a8e308" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="commit" type-id="2ea06d57" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="close" type-id="b7f9d8e6" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="512">
    <var-decl name="sync" type-id="71742d46" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="576">
    <var-decl name="idle" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="640">
    <var-decl name="finish" type-id="5768a227" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="704">
    <var-decl name="write_metrics" type-id="9b6d3e27" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="768">
    <var-decl name="ping" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="832">
    <var-decl name="list_table" type-id="4e7fbaaa" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="896">
    <var-decl name="compare_start" type-id="272e2087" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="960">
    <var-decl name="compare_rows" type-id="71a8e308" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1024">
    <var-decl name="compare_finish" type-id="cc5abb3b" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="1088">
    <var-decl name="abandon" type-id="b7f9d8e6" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_target_state" size-in-bits="256" is-struct="yes" visibility="default" id="95da0782">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="run_id" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="offset" type-id="bc3cab11" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="place" type-id="80f4b756" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="lacks_schemas" type-id="c894953d" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_value" size-in-bits="256" is-struct="yes" visibility="default" id="6bc7836e">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="type" type-id="6cb24406" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="32">
    <var-decl name="state" type-id="ccafb6bd" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="" type-id="ac5ab595" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="128">
    <var-decl name="bytes" type-id="73e074dd" visibility="default" />
   </data-member>
  </class-decl>
  <class-decl name="rowtap_watermark" size-in-bits="512" is-struct="yes" visibility="default" id="b1d92cc5">
   <data-member access="public" layout-offset-in-bits="0">
    <var-decl name="size" type-id="b59d7dce" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="64">
    <var-decl name="low" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="192">
    <var-decl name="high" type-id="dae7e388" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="320">
    <var-decl name="exact" type-id="c894953d" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="352">
    <var-decl name="xmax" type-id="8f92235e" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="384">
    <var-decl name="running" type-id="a6798dcc" visibility="default" />
   </data-member>
   <data-member access="public" layout-offset-in-bits="448">
    <var-decl name="running_count" type-id="b59d7dce" visibility="default" />
   </data-member>
  </class-decl>
  <enum-decl name="rowtap_arrow_misfit" id="b980c3fa">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_ARROW_MISFIT_FAIL" value="0" />
   <enumerator name="ROWTAP_ARROW_MISFIT_NULL" value="1" />
   <enumerator name="ROWTAP_ARROW_MISFIT_TEXT" value="2" />
  </enum-decl>
  <enum-decl name="rowtap_collation_family" id="4097a146">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_COLLATION_OTHER" value="0" />
   <enumerator name="ROWTAP_COLLATION_ALPHABETICAL" value="1" />
   <enumerator name="ROWTAP_COLLATION_ASCII" value="2" />
   <enumerator name="ROWTAP_COLLATION_CODE_POINT" value="3" />
   <enumerator name="ROWTAP_COLLATION_BYTES" value="4" />
  </enum-decl>
  <enum-decl name="rowtap_condition_kind" id="9e912bba">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_CONDITION_LIST" value="1" />
   <enumerator name="ROWTAP_CONDITION_RANGE" value="2" />
   <enumerator name="ROWTAP_CONDITION_MEMBER" value="3" />
   <enumerator name="ROWTAP_CONDITION_ALL" value="4" />
   <enumerator name="ROWTAP_CONDITION_ANY" value="5" />
   <enumerator name="ROWTAP_CONDITION_NONE" value="6" />
  </enum-decl>
  <enum-decl name="rowtap_kinship" id="d3f75bf2">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_KINSHIP_PROVED" value="0" />
   <enumerator name="ROWTAP_KINSHIP_HEIR" value="1" />
   <enumerator name="ROWTAP_KINSHIP_LOST" value="2" />
  </enum-decl>
  <enum-decl name="rowtap_op" id="9e9e9a45">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_OP_READ" value="1" />
   <enumerator name="ROWTAP_OP_INSERT" value="2" />
   <enumerator name="ROWTAP_OP_UPDATE" value="3" />
   <enumerator name="ROWTAP_OP_DELETE" value="4" />
   <enumerator name="ROWTAP_OP_TRUNCATE" value="5" />
   <enumerator name="ROWTAP_OP_SCHEMA" value="6" />
   <enumerator name="ROWTAP_OP_BEGIN" value="7" />
   <enumerator name="ROWTAP_OP_COMMIT" value="8" />
   <enumerator name="ROWTAP_OP_MESSAGE" value="9" />
   <enumerator name="ROWTAP_OP_SNAPSHOT_DONE" value="10" />
   <enumerator name="ROWTAP_OP_CAUGHT_UP" value="11" />
   <enumerator name="ROWTAP_OP_HISTORY_LOST" value="12" />
   <enumerator name="ROWTAP_OP_SET_ASIDE" value="13" />
   <enumerator name="ROWTAP_OP_DROP" value="14" />
   <enumerator name="ROWTAP_OP_DELETE_WHERE" value="15" />
   <enumerator name="ROWTAP_OP_UPDATE_WHERE" value="16" />
   <enumerator name="ROWTAP_OP_RENAME" value="17" />
  </enum-decl>
  <enum-decl name="rowtap_option_kind" id="4006bb6a">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_OPTION_TEXT" value="0" />
   <enumerator name="ROWTAP_OPTION_NUMBER" value="1" />
   <enumerator name="ROWTAP_OPTION_BYTES" value="2" />
   <enumerator name="ROWTAP_OPTION_BOOLEAN" value="3" />
   <enumerator name="ROWTAP_OPTION_CHOICE" value="4" />
   <enumerator name="ROWTAP_OPTION_CHOICES" value="5" />
  </enum-decl>
  <enum-decl name="rowtap_option_role" id="aa7f0e28">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_ROLE_FIXED" value="0" />
   <enumerator name="ROWTAP_ROLE_PACE" value="1" />
   <enumerator name="ROWTAP_ROLE_TABLES" value="2" />
   <enumerator name="ROWTAP_ROLE_RULES" value="3" />
  </enum-decl>
  <enum-decl name="rowtap_phase" id="2319d249">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_PHASE_COPYING" value="0" />
   <enumerator name="ROWTAP_PHASE_PARTIAL" value="1" />
   <enumerator name="ROWTAP_PHASE_STREAMING" value="2" />
   <enumerator name="ROWTAP_PHASE_SET_ASIDE" value="3" />
   <enumerator name="ROWTAP_PHASE_STALE" value="4" />
   <enumerator name="ROWTAP_PHASE_DEFERRED" value="5" />
  </enum-decl>
  <enum-decl name="rowtap_record_kind" id="50c9093a">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_RECORD_BEGIN" value="1" />
   <enumerator name="ROWTAP_RECORD_COMMIT" value="2" />
   <enumerator name="ROWTAP_RECORD_INSERT" value="3" />
   <enumerator name="ROWTAP_RECORD_UPDATE" value="4" />
   <enumerator name="ROWTAP_RECORD_DELETE" value="5" />
   <enumerator name="ROWTAP_RECORD_TRUNCATE" value="6" />
   <enumerator name="ROWTAP_RECORD_MESSAGE" value="7" />
   <enumerator name="ROWTAP_RECORD_SCHEMA" value="8" />
   <enumerator name="ROWTAP_RECORD_MARK" value="9" />
   <enumerator name="ROWTAP_RECORD_UNTIL" value="10" />
   <enumerator name="ROWTAP_RECORD_STALE" value="11" />
   <enumerator name="ROWTAP_RECORD_DROP" value="12" />
   <enumerator name="ROWTAP_RECORD_SET_CHANGES" value="13" />
   <enumerator name="ROWTAP_RECORD_RENAME" value="14" />
  </enum-decl>
  <enum-decl name="rowtap_replay" id="4f64e19d">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_REPLAY_NONE" value="0" />
   <enumerator name="ROWTAP_REPLAY_RUNNING" value="1" />
   <enumerator name="ROWTAP_REPLAY_PAUSED" value="2" />
   <enumerator name="ROWTAP_REPLAY_STUCK" value="3" />
  </enum-decl>
  <enum-decl name="rowtap_severity" id="2a4c150d">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_SEVERITY_DEBUG" value="0" />
   <enumerator name="ROWTAP_SEVERITY_INFO" value="1" />
   <enumerator name="ROWTAP_SEVERITY_WARNING" value="2" />
   <enumerator name="ROWTAP_SEVERITY_ERROR" value="3" />
  </enum-decl>
  <enum-decl name="rowtap_status" id="bc70b64c">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_OK" value="0" />
   <enumerator name="ROWTAP_TIMEOUT" value="1" />
   <enumerator name="ROWTAP_END" value="2" />
   <enumerator name="ROWTAP_NO_MEMORY" value="10" />
   <enumerator name="ROWTAP_BAD_USAGE" value="11" />
   <enumerator name="ROWTAP_BAD_SETUP" value="12" />
   <enumerator name="ROWTAP_BAD_OFFSET" value="13" />
   <enumerator name="ROWTAP_HISTORY_LOST" value="14" />
   <enumerator name="ROWTAP_DISCONNECTED" value="15" />
   <enumerator name="ROWTAP_TABLE_CHANGED" value="16" />
   <enumerator name="ROWTAP_COPY_AGAIN" value="17" />
   <enumerator name="ROWTAP_BAD_DATA" value="18" />
   <enumerator name="ROWTAP_SYSTEM_FAILED" value="19" />
   <enumerator name="ROWTAP_CANCELLED" value="20" />
  </enum-decl>
  <enum-decl name="rowtap_step_kind" id="127e601b">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_STEP_DROP_KEY" value="1" />
   <enumerator name="ROWTAP_STEP_DROP_COLUMN" value="2" />
   <enumerator name="ROWTAP_STEP_RENAME_COLUMN" value="3" />
   <enumerator name="ROWTAP_STEP_RETYPE_COLUMN" value="4" />
   <enumerator name="ROWTAP_STEP_ADD_COLUMN" value="5" />
   <enumerator name="ROWTAP_STEP_ADD_KEY" value="6" />
  </enum-decl>
  <enum-decl name="rowtap_store_mode" id="b40b33d7">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_STORE_WRITE" value="1" />
   <enumerator name="ROWTAP_STORE_READ" value="2" />
  </enum-decl>
  <enum-decl name="rowtap_target_access" id="4b4acf6e">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_TARGET_WRITE" value="1" />
   <enumerator name="ROWTAP_TARGET_RECONNECT" value="2" />
   <enumerator name="ROWTAP_TARGET_READ" value="3" />
   <enumerator name="ROWTAP_TARGET_HOLD" value="4" />
  </enum-decl>
  <enum-decl name="rowtap_type" id="cc586cf2">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_TYPE_BOOLEAN" value="1" />
   <enumerator name="ROWTAP_TYPE_INT16" value="2" />
   <enumerator name="ROWTAP_TYPE_INT32" value="3" />
   <enumerator name="ROWTAP_TYPE_INT64" value="4" />
   <enumerator name="ROWTAP_TYPE_UINT64" value="5" />
   <enumerator name="ROWTAP_TYPE_FLOAT32" value="6" />
   <enumerator name="ROWTAP_TYPE_FLOAT64" value="7" />
   <enumerator name="ROWTAP_TYPE_DECIMAL" value="8" />
   <enumerator name="ROWTAP_TYPE_DATE" value="9" />
   <enumerator name="ROWTAP_TYPE_TIME" value="10" />
   <enumerator name="ROWTAP_TYPE_TIMESTAMP" value="11" />
   <enumerator name="ROWTAP_TYPE_TIMESTAMP_UTC" value="12" />
   <enumerator name="ROWTAP_TYPE_BYTES" value="13" />
   <enumerator name="ROWTAP_TYPE_TEXT" value="14" />
  </enum-decl>
  <enum-decl name="rowtap_value_state" id="15cedf41">
   <underlying-type type-id="9cac1fee" />
   <enumerator name="ROWTAP_VALUE_PRESENT" value="0" />
   <enumerator name="ROWTAP_VALUE_NULL" value="1" />
   <enumerator name="ROWTAP_VALUE_UNCHANGED" value="2" />
   <enumerator name="ROWTAP_VALUE_NOT_SENT" value="3" />
   <enumerator name="ROWTAP_VALUE_SPELLED" value="4" />
  </enum-decl>
  <function-decl name="rowtap_allocator_set" mangled-name="rowtap_allocator_set" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_allocator_set">
   <parameter type-id="f206b084" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_arrow_export_next" mangled-name="rowtap_arrow_export_next" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_arrow_export_next">
   <parameter type-id="a5b7f308" />
   <parameter type-id="78c01427" />
   <parameter type-id="98f117b8" />
   <parameter type-id="03561961" />
   <parameter type-id="18988cbf" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_arrow_export_schema" mangled-name="rowtap_arrow_export_schema" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_arrow_export_schema">
   <parameter type-id="6ffb2191" />
   <parameter type-id="98f117b8" />
   <parameter type-id="9f930c51" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_batch_count" mangled-name="rowtap_batch_count" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_batch_count">
   <parameter type-id="a5b7f308" />
   <return type-id="b59d7dce" />
  </function-decl>
  <function-decl name="rowtap_batch_event" mangled-name="rowtap_batch_event" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_batch_event">
   <parameter type-id="a5b7f308" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="2ccfd58b" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="rowtap_batch_free" mangled-name="rowtap_batch_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_batch_free">
   <parameter type-id="86d4df1f" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_batch_offset" mangled-name="rowtap_batch_offset" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_batch_offset">
   <parameter type-id="a5b7f308" />
   <return type-id="bc3cab11" />
  </function-decl>
  <function-decl name="rowtap_capture_ack" mangled-name="rowtap_capture_ack" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_capture_ack">
   <parameter type-id="5378418d" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_capture_close" mangled-name="rowtap_capture_close" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_capture_close">
   <parameter type-id="5378418d" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_capture_descriptor" mangled-name="rowtap_capture_descriptor" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_capture_descriptor">
   <parameter type-id="3c5a81ba" />
   <return type-id="95e97e5e" />
  </function-decl>
  <function-decl name="rowtap_capture_open" mangled-name="rowtap_capture_open" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_capture_open">
   <parameter type-id="b084763e" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="0d4f59e5" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_capture_open_between" mangled-name="rowtap_capture_open_between" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_capture_open_between">
   <parameter type-id="b084763e" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="0d4f59e5" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_capture_poll" mangled-name="rowtap_capture_poll" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_capture_poll">
   <parameter type-id="5378418d" />
   <parameter type-id="95e97e5e" />
   <parameter type-id="761b606f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_capture_set" mangled-name="rowtap_capture_set" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_capture_set">
   <parameter type-id="5378418d" />
   <parameter type-id="13956559" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_capture_stats" mangled-name="rowtap_capture_stats" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_capture_stats">
   <parameter type-id="5378418d" />
   <parameter type-id="1ce469e6" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_capture_table_stats" mangled-name="rowtap_capture_table_stats" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_capture_table_stats">
   <parameter type-id="5378418d" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="ecca838f" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="rowtap_capture_wake" mangled-name="rowtap_capture_wake" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_capture_wake">
   <parameter type-id="5378418d" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_capture_write_metrics" mangled-name="rowtap_capture_write_metrics" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_capture_write_metrics">
   <parameter type-id="5378418d" />
   <parameter type-id="80f4b756" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_chunk_free" mangled-name="rowtap_chunk_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chunk_free">
   <parameter type-id="0ffc329c" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_chunk_parse" mangled-name="rowtap_chunk_parse" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_chunk_parse">
   <parameter type-id="73e074dd" />
   <parameter type-id="e003d482" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_column_name_after" mangled-name="rowtap_column_name_after" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_column_name_after">
   <parameter type-id="6ffb2191" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="80f4b756" />
   <return type-id="80f4b756" />
  </function-decl>
  <function-decl name="rowtap_comparator_free" mangled-name="rowtap_comparator_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_comparator_free">
   <parameter type-id="bd8da3b5" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_comparator_new" mangled-name="rowtap_comparator_new" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_comparator_new">
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <parameter type-id="04f8934d" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_condition_test" mangled-name="rowtap_condition_test" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_condition_test">
   <parameter type-id="6e8bee0c" />
   <parameter type-id="c78a58b7" />
   <parameter type-id="499fecfc" />
   <parameter type-id="eaa32e2f" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="rowtap_config_accepts" mangled-name="rowtap_config_accepts" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_accepts">
   <parameter type-id="b084763e" />
   <parameter type-id="c5be2b31" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="rowtap_config_chooses" mangled-name="rowtap_config_chooses" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_chooses">
   <parameter type-id="b084763e" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <parameter type-id="c894953d" />
   <parameter type-id="d8e6b335" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_config_driver" mangled-name="rowtap_config_driver" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_driver">
   <parameter type-id="b084763e" />
   <return type-id="b8773e16" />
  </function-decl>
  <function-decl name="rowtap_config_free" mangled-name="rowtap_config_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_free">
   <parameter type-id="09a5b5e3" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_config_get" mangled-name="rowtap_config_get" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_get">
   <parameter type-id="b084763e" />
   <parameter type-id="80f4b756" />
   <return type-id="80f4b756" />
  </function-decl>
  <function-decl name="rowtap_config_get_number" mangled-name="rowtap_config_get_number" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_get_number">
   <parameter type-id="b084763e" />
   <parameter type-id="80f4b756" />
   <return type-id="9da381c4" />
  </function-decl>
  <function-decl name="rowtap_config_is_set" mangled-name="rowtap_config_is_set" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_is_set">
   <parameter type-id="b084763e" />
   <parameter type-id="80f4b756" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="rowtap_config_key_at" mangled-name="rowtap_config_key_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_key_at">
   <parameter type-id="b084763e" />
   <parameter type-id="b59d7dce" />
   <return type-id="80f4b756" />
  </function-decl>
  <function-decl name="rowtap_config_log" mangled-name="rowtap_config_log" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_log">
   <parameter type-id="b084763e" />
   <parameter type-id="53784ca1" />
   <parameter type-id="80f4b756" />
   <parameter is-variadic="yes" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_config_log_table" mangled-name="rowtap_config_log_table" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_log_table">
   <parameter type-id="b084763e" />
   <parameter type-id="53784ca1" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <parameter is-variadic="yes" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_config_new" mangled-name="rowtap_config_new" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_new">
   <parameter type-id="b8773e16" />
   <parameter type-id="f8dd2b6b" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_config_password" mangled-name="rowtap_config_password" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_password">
   <parameter type-id="b084763e" />
   <parameter type-id="26a90f95" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_config_set" mangled-name="rowtap_config_set" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_set">
   <parameter type-id="09a5b5e3" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_config_set_hooks" mangled-name="rowtap_config_set_hooks" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_config_set_hooks">
   <parameter type-id="09a5b5e3" />
   <parameter type-id="a4d69074" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_debezium_free" mangled-name="rowtap_debezium_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_debezium_free">
   <parameter type-id="028c160a" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_debezium_new" mangled-name="rowtap_debezium_new" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_debezium_new">
   <parameter type-id="b084763e" />
   <parameter type-id="2286d460" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_debezium_write_lines" mangled-name="rowtap_debezium_write_lines" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_debezium_write_lines">
   <parameter type-id="028c160a" />
   <parameter type-id="a5b7f308" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_debezium_write_records" mangled-name="rowtap_debezium_write_records" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_debezium_write_records">
   <parameter type-id="028c160a" />
   <parameter type-id="a5b7f308" />
   <parameter type-id="4c5f01d5" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_error_free" mangled-name="rowtap_error_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_error_free">
   <parameter type-id="057fee45" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_error_locate" mangled-name="rowtap_error_locate" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_error_locate">
   <parameter type-id="176458bd" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_error_set" mangled-name="rowtap_error_set" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_error_set">
   <parameter type-id="176458bd" />
   <parameter type-id="40326cd8" />
   <parameter type-id="80f4b756" />
   <parameter is-variadic="yes" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_json_write_batch" mangled-name="rowtap_json_write_batch" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_json_write_batch">
   <parameter type-id="a5b7f308" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_json_write_chunk" mangled-name="rowtap_json_write_chunk" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_json_write_chunk">
   <parameter type-id="39d94f7b" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_json_write_offset" mangled-name="rowtap_json_write_offset" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_json_write_offset">
   <parameter type-id="bc3cab11" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_key_compare" mangled-name="rowtap_key_compare" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_key_compare">
   <parameter type-id="829f3304" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="c78a58b7" />
   <parameter type-id="c78a58b7" />
   <return type-id="95e97e5e" />
  </function-decl>
  <function-decl name="rowtap_memory_commit" mangled-name="rowtap_memory_commit" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_memory_commit">
   <parameter type-id="25f48dd8" />
   <parameter type-id="04d87c4c" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_memory_create_table" mangled-name="rowtap_memory_create_table" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_memory_create_table">
   <parameter type-id="25f48dd8" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="829f3304" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_memory_disconnect" mangled-name="rowtap_memory_disconnect" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_memory_disconnect">
   <parameter type-id="25f48dd8" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_memory_driver" mangled-name="rowtap_memory_driver" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_memory_driver">
   <parameter type-id="25f48dd8" />
   <return type-id="b8773e16" />
  </function-decl>
  <function-decl name="rowtap_memory_free" mangled-name="rowtap_memory_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_memory_free">
   <parameter type-id="25f48dd8" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_memory_new" mangled-name="rowtap_memory_new" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_memory_new">
   <parameter type-id="80f4b756" />
   <parameter type-id="b1fb73f6" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_net_add" mangled-name="rowtap_net_add" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_net_add">
   <parameter type-id="20d61ee2" />
   <parameter type-id="96c030a8" />
   <parameter type-id="d8e6b335" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_net_bytes" mangled-name="rowtap_net_bytes" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_net_bytes">
   <parameter type-id="e4326cb9" />
   <return type-id="b59d7dce" />
  </function-decl>
  <function-decl name="rowtap_net_clear" mangled-name="rowtap_net_clear" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_net_clear">
   <parameter type-id="20d61ee2" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_net_free" mangled-name="rowtap_net_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_net_free">
   <parameter type-id="20d61ee2" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_net_new" mangled-name="rowtap_net_new" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_net_new">
   <parameter type-id="6ffb2191" />
   <parameter type-id="791274d8" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_net_next" mangled-name="rowtap_net_next" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_net_next">
   <parameter type-id="20d61ee2" />
   <parameter type-id="78c01427" />
   <parameter type-id="c2611ae9" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="rowtap_offset_add_table" mangled-name="rowtap_offset_add_table" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_offset_add_table">
   <parameter type-id="563eabf4" />
   <parameter type-id="d65620fe" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_offset_apply" mangled-name="rowtap_offset_apply" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_offset_apply">
   <parameter type-id="bc3cab11" />
   <parameter type-id="73e074dd" />
   <parameter type-id="a2a88e7a" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_offset_compare" mangled-name="rowtap_offset_compare" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_offset_compare">
   <parameter type-id="bc3cab11" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="7292109c" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_offset_diff" mangled-name="rowtap_offset_diff" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_offset_diff">
   <parameter type-id="bc3cab11" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_offset_free" mangled-name="rowtap_offset_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_offset_free">
   <parameter type-id="563eabf4" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_offset_head" mangled-name="rowtap_offset_head" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_offset_head">
   <parameter type-id="bc3cab11" />
   <return type-id="dae5fa2e" />
  </function-decl>
  <function-decl name="rowtap_offset_new" mangled-name="rowtap_offset_new" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_offset_new">
   <parameter type-id="dae5fa2e" />
   <parameter type-id="a2a88e7a" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_offset_parse" mangled-name="rowtap_offset_parse" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_offset_parse">
   <parameter type-id="73e074dd" />
   <parameter type-id="a2a88e7a" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_offset_retain" mangled-name="rowtap_offset_retain" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_offset_retain">
   <parameter type-id="bc3cab11" />
   <return type-id="563eabf4" />
  </function-decl>
  <function-decl name="rowtap_offset_serialize" mangled-name="rowtap_offset_serialize" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_offset_serialize">
   <parameter type-id="bc3cab11" />
   <parameter type-id="55270e7e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_offset_table" mangled-name="rowtap_offset_table" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_offset_table">
   <parameter type-id="bc3cab11" />
   <parameter type-id="b59d7dce" />
   <return type-id="d65620fe" />
  </function-decl>
  <function-decl name="rowtap_option_at" mangled-name="rowtap_option_at" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_option_at">
   <parameter type-id="b8773e16" />
   <parameter type-id="b59d7dce" />
   <return type-id="a43dff33" />
  </function-decl>
  <function-decl name="rowtap_pipeline_close" mangled-name="rowtap_pipeline_close" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_pipeline_close">
   <parameter type-id="892972c7" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_pipeline_has_target" mangled-name="rowtap_pipeline_has_target" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_pipeline_has_target">
   <parameter type-id="892972c7" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="rowtap_pipeline_open" mangled-name="rowtap_pipeline_open" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_pipeline_open">
   <parameter type-id="b084763e" />
   <parameter type-id="6943f107" />
   <parameter type-id="d93feb17" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_pipeline_step" mangled-name="rowtap_pipeline_step" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_pipeline_step">
   <parameter type-id="892972c7" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_pipeline_watch" mangled-name="rowtap_pipeline_watch" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_pipeline_watch">
   <parameter type-id="892972c7" />
   <parameter type-id="913bd1b6" />
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_pipeline_write_metrics" mangled-name="rowtap_pipeline_write_metrics" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_pipeline_write_metrics">
   <parameter type-id="892972c7" />
   <parameter type-id="80f4b756" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_range_locate" mangled-name="rowtap_range_locate" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_range_locate">
   <parameter type-id="829f3304" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="a87a829b" />
   <parameter type-id="c78a58b7" />
   <return type-id="95e97e5e" />
  </function-decl>
  <function-decl name="rowtap_reallocate" mangled-name="rowtap_reallocate" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_reallocate">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <return type-id="eaa32e2f" />
  </function-decl>
  <function-decl name="rowtap_row_is_fetched" mangled-name="rowtap_row_is_fetched" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_row_is_fetched">
   <parameter type-id="b18327aa" />
   <parameter type-id="b59d7dce" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="rowtap_row_value" mangled-name="rowtap_row_value" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_row_value">
   <parameter type-id="b18327aa" />
   <parameter type-id="b59d7dce" />
   <return type-id="6d590c77" />
  </function-decl>
  <function-decl name="rowtap_run" mangled-name="rowtap_run" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_run">
   <parameter type-id="b084763e" />
   <parameter type-id="6943f107" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_schema_add_column" mangled-name="rowtap_schema_add_column" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_schema_add_column">
   <parameter type-id="347368c0" />
   <parameter type-id="66454a62" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_schema_add_key_part" mangled-name="rowtap_schema_add_key_part" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_schema_add_key_part">
   <parameter type-id="347368c0" />
   <parameter type-id="c40d494f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_schema_apply_rules" mangled-name="rowtap_schema_apply_rules" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_schema_apply_rules">
   <parameter type-id="6ffb2191" />
   <parameter type-id="b084763e" />
   <parameter type-id="7bae285e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_schema_column" mangled-name="rowtap_schema_column" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_schema_column">
   <parameter type-id="6ffb2191" />
   <parameter type-id="b59d7dce" />
   <return type-id="66454a62" />
  </function-decl>
  <function-decl name="rowtap_schema_find_column" mangled-name="rowtap_schema_find_column" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_schema_find_column">
   <parameter type-id="6ffb2191" />
   <parameter type-id="80f4b756" />
   <parameter type-id="78c01427" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="rowtap_schema_free" mangled-name="rowtap_schema_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_schema_free">
   <parameter type-id="347368c0" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_schema_key_part" mangled-name="rowtap_schema_key_part" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_schema_key_part">
   <parameter type-id="6ffb2191" />
   <parameter type-id="b59d7dce" />
   <return type-id="c40d494f" />
  </function-decl>
  <function-decl name="rowtap_schema_new" mangled-name="rowtap_schema_new" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_schema_new">
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <parameter type-id="73e074dd" />
   <parameter type-id="7bae285e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_schema_retain" mangled-name="rowtap_schema_retain" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_schema_retain">
   <parameter type-id="6ffb2191" />
   <return type-id="347368c0" />
  </function-decl>
  <function-decl name="rowtap_schema_table" mangled-name="rowtap_schema_table" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_schema_table">
   <parameter type-id="6ffb2191" />
   <return type-id="c41e81d0" />
  </function-decl>
  <function-decl name="rowtap_source_ack" mangled-name="rowtap_source_ack" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_ack">
   <parameter type-id="3539cf5a" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_adopt_rules" mangled-name="rowtap_source_adopt_rules" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_adopt_rules">
   <parameter type-id="3539cf5a" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_cancel" mangled-name="rowtap_source_cancel" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_cancel">
   <parameter type-id="3539cf5a" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_source_check" mangled-name="rowtap_source_check" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_check">
   <parameter type-id="3539cf5a" />
   <parameter type-id="00f7c262" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_close" mangled-name="rowtap_source_close" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_close">
   <parameter type-id="3539cf5a" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_source_connect" mangled-name="rowtap_source_connect" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_connect">
   <parameter type-id="3539cf5a" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_drop" mangled-name="rowtap_source_drop" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_drop">
   <parameter type-id="3539cf5a" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_estimate_rows" mangled-name="rowtap_source_estimate_rows" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_estimate_rows">
   <parameter type-id="3539cf5a" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_fix_offset" mangled-name="rowtap_source_fix_offset" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_fix_offset">
   <parameter type-id="3539cf5a" />
   <parameter type-id="a2a88e7a" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_inspect_log" mangled-name="rowtap_source_inspect_log" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_inspect_log">
   <parameter type-id="3539cf5a" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="1d43227e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_locate" mangled-name="rowtap_source_locate" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_locate">
   <parameter type-id="3539cf5a" />
   <parameter type-id="b1276b57" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="c78a58b7" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="78c01427" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_measure_lag" mangled-name="rowtap_source_measure_lag" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_measure_lag">
   <parameter type-id="3539cf5a" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="a13dd1dd" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_new" mangled-name="rowtap_source_new" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_new">
   <parameter type-id="b084763e" />
   <parameter type-id="3a018d50" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_open" mangled-name="rowtap_source_open" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_open">
   <parameter type-id="b084763e" />
   <parameter type-id="3a018d50" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_plan_next" mangled-name="rowtap_source_plan_next" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_plan_next">
   <parameter type-id="3539cf5a" />
   <parameter type-id="e003d482" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_read_next" mangled-name="rowtap_source_read_next" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_read_next">
   <parameter type-id="3539cf5a" />
   <parameter type-id="761b606f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_source_read_start" mangled-name="rowtap_source_read_start" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_source_read_start">
   <parameter type-id="3539cf5a" />
   <parameter type-id="39d94f7b" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_status_is_retryable" mangled-name="rowtap_status_is_retryable" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_status_is_retryable">
   <parameter type-id="40326cd8" />
   <return type-id="c894953d" />
  </function-decl>
  <function-decl name="rowtap_status_name" mangled-name="rowtap_status_name" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_status_name">
   <parameter type-id="40326cd8" />
   <return type-id="80f4b756" />
  </function-decl>
  <function-decl name="rowtap_steps_free" mangled-name="rowtap_steps_free" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_steps_free">
   <parameter type-id="5a3a76de" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_steps_new" mangled-name="rowtap_steps_new" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_steps_new">
   <parameter type-id="6ffb2191" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="fe09421c" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_store_checkpoint" mangled-name="rowtap_store_checkpoint" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_store_checkpoint">
   <parameter type-id="4651d998" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_store_close" mangled-name="rowtap_store_close" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_store_close">
   <parameter type-id="4651d998" />
   <return type-id="48b5725f" />
  </function-decl>
  <function-decl name="rowtap_store_commit" mangled-name="rowtap_store_commit" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_store_commit">
   <parameter type-id="4651d998" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="73e074dd" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_store_open" mangled-name="rowtap_store_open" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_store_open">
   <parameter type-id="80f4b756" />
   <parameter type-id="a70d825b" />
   <parameter type-id="64d9b336" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_target_drop" mangled-name="rowtap_target_drop" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_target_drop">
   <parameter type-id="b084763e" />
   <parameter type-id="6943f107" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_target_read_offset" mangled-name="rowtap_target_read_offset" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_target_read_offset">
   <parameter type-id="b084763e" />
   <parameter type-id="6943f107" />
   <parameter type-id="a2a88e7a" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-decl>
  <function-decl name="rowtap_value_compare" mangled-name="rowtap_value_compare" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_value_compare">
   <parameter type-id="829f3304" />
   <parameter type-id="c78a58b7" />
   <parameter type-id="c78a58b7" />
   <return type-id="95e97e5e" />
  </function-decl>
  <function-decl name="rowtap_value_text" mangled-name="rowtap_value_text" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_value_text">
   <parameter type-id="c78a58b7" />
   <parameter type-id="26a90f95" />
   <return type-id="73e074dd" />
  </function-decl>
  <function-decl name="rowtap_version" mangled-name="rowtap_version" visibility="default" binding="global" size-in-bits="64" elf-symbol-id="rowtap_version">
   <return type-id="80f4b756" />
  </function-decl>
  <function-type size-in-bits="64" id="01c91815">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="73e074dd" />
   <parameter type-id="73e074dd" />
   <return type-id="95e97e5e" />
  </function-type>
  <function-type size-in-bits="64" id="05a078e5">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="bbc97f27" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="08275308">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="3d8db06c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="08aa4456">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="dae5fa2e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="0bb256bf">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="dae5fa2e" />
   <parameter type-id="6ce39a2a" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="63e171df" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="0d9cf489">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="1322a872" />
   <parameter type-id="7bae285e" />
   <parameter type-id="b75c8019" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="1015d46d">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="95e97e5e" />
   <parameter type-id="cfe687d6" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="137aab6a">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6e8bee0c" />
   <parameter type-id="c78a58b7" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="1a604d28">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="7ecaef88" />
   <parameter type-id="af92d415" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="1f0a188d">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <parameter type-id="c894953d" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="210846ed">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="af92d415" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="23b0908e">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="0c744561" />
   <parameter type-id="1d43227e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="245dd7ab">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="bc3cab11" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="2d3b8caf">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="09a5b5e3" />
   <parameter type-id="04a9d67a" />
   <parameter type-id="63e171df" />
   <parameter type-id="d3cca6b0" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="2ef603e1">
   <parameter type-id="80f4b756" />
   <parameter type-id="a13dd1dd" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="3536dc4b">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="a87a829b" />
   <parameter type-id="9c313c2d" />
   <parameter type-id="c894953d" />
   <parameter type-id="bbc97f27" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="374b94c0">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="7d3cd834" />
   <parameter type-id="7d3cd834" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="37bedd86">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="5d6479ae" />
   <return type-id="80f4b756" />
  </function-type>
  <function-type size-in-bits="64" id="399a7dfe">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="63e171df" />
   <parameter type-id="7d3cd834" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="3e6b0a5c">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="0c744561" />
   <parameter type-id="a773ad08" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="44e13a82">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6e8bee0c" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="4767522f">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="48a77a63">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="80f4b756" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="49eb7afc">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a2a88e7a" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="4b3e930e">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="7bae285e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="609191f2">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="66dc0b46">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <parameter type-id="7bae285e" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="6790e3b5">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="53784ca1" />
   <parameter type-id="ba460cee" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="696fd3b0">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <return type-id="eaa32e2f" />
  </function-type>
  <function-type size-in-bits="64" id="6ace06fc">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="ec0dcfbc" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="7896c89c">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b084763e" />
   <parameter type-id="63e171df" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="78e76f73">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="c894953d" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="78f79aae">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="53784ca1" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="7b92833e">
   <parameter type-id="9f930c51" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="7bcc1d22">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a96745b2" />
   <parameter type-id="af92d415" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="809c4e75">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="878c7a04">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="75d588af" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="00f7c262" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="8a48347d">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="53784ca1" />
   <parameter type-id="80f4b756" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="9063f14c">
   <parameter type-id="6ffb2191" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="9d5cc093">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="0c744561" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="a2adc91c">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="80f4b756" />
   <parameter type-id="80f4b756" />
   <parameter type-id="13956559" />
   <parameter type-id="379ed896" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="a30728c4">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="26a90f95" />
   <parameter type-id="b59d7dce" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="a42e62b4">
   <parameter type-id="18988cbf" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="b2a56b36">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="d5681a0c" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="c5c76c9c">
   <parameter type-id="eaa32e2f" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="c8083f97">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a5b7f308" />
   <return type-id="48b5725f" />
  </function-type>
  <function-type size-in-bits="64" id="cd4f4ff6">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="c20ddbcc" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="c78a58b7" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="78c01427" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="d5337532">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="402049c1" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="d8a2bfea">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="0d162dbd" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="4e892818" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a13dd1dd" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="e0547743">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="80f4b756" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="1606c04c" />
   <parameter type-id="eaa32e2f" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="ebe5bd4a">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="6ffb2191" />
   <parameter type-id="9c313c2d" />
   <parameter type-id="5d6479ae" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="efaf5cd5">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="1f4c8c35" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="b59d7dce" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <function-type size-in-bits="64" id="f805f95d">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="73e074dd" />
   <return type-id="c894953d" />
  </function-type>
  <function-type size-in-bits="64" id="fe9dd0aa">
   <parameter type-id="6ffb2191" />
   <return type-id="f0981eec" />
  </function-type>
  <function-type size-in-bits="64" id="ff2d1b4e">
   <parameter type-id="eaa32e2f" />
   <parameter type-id="a5b7f308" />
   <parameter type-id="176458bd" />
   <return type-id="40326cd8" />
  </function-type>
  <pointer-type-def type-id="54afd703" size-in-bits="64" id="00f7c262" />
  <pointer-type-def type-id="b1eddba3" size-in-bits="64" id="028c160a" />
  <pointer-type-def type-id="6ffb2191" size-in-bits="64" id="03561961" />
  <pointer-type-def type-id="6626e877" size-in-bits="64" id="04bb16cc" />
  <pointer-type-def type-id="ea67722e" size-in-bits="64" id="04d87c4c" />
  <pointer-type-def type-id="bd8da3b5" size-in-bits="64" id="04f8934d" />
  <pointer-type-def type-id="a577a220" size-in-bits="64" id="057fee45" />
  <pointer-type-def type-id="cb524c10" size-in-bits="64" id="09a5b5e3" />
  <pointer-type-def type-id="2ef603e1" size-in-bits="64" id="09e7b24d" />
  <pointer-type-def type-id="c8efc591" size-in-bits="64" id="0c744561" />
  <pointer-type-def type-id="d0bfe545" size-in-bits="64" id="0d162dbd" />
  <pointer-type-def type-id="5378418d" size-in-bits="64" id="0d4f59e5" />
  <pointer-type-def type-id="8ac95883" size-in-bits="64" id="0ffc329c" />
  <pointer-type-def type-id="08275308" size-in-bits="64" id="10daeb22" />
  <pointer-type-def type-id="8a48347d" size-in-bits="64" id="11fcbe49" />
  <pointer-type-def type-id="0a32452c" size-in-bits="64" id="1322a872" />
  <pointer-type-def type-id="b99c00c9" size-in-bits="64" id="13956559" />
  <pointer-type-def type-id="406d8a83" size-in-bits="64" id="1571480b" />
  <pointer-type-def type-id="f4d862bd" size-in-bits="64" id="1606c04c" />
  <pointer-type-def type-id="057fee45" size-in-bits="64" id="176458bd" />
  <pointer-type-def type-id="70f30c37" size-in-bits="64" id="18988cbf" />
  <pointer-type-def type-id="5511502d" size-in-bits="64" id="1ce469e6" />
  <pointer-type-def type-id="fc8224bb" size-in-bits="64" id="1d43227e" />
  <pointer-type-def type-id="b1e2f83d" size-in-bits="64" id="1f4c8c35" />
  <pointer-type-def type-id="26ab0399" size-in-bits="64" id="20d61ee2" />
  <pointer-type-def type-id="028c160a" size-in-bits="64" id="2286d460" />
  <pointer-type-def type-id="399a7dfe" size-in-bits="64" id="24a58298" />
  <pointer-type-def type-id="a42e62b4" size-in-bits="64" id="25c39576" />
  <pointer-type-def type-id="44b60291" size-in-bits="64" id="25f48dd8" />
  <pointer-type-def type-id="a84c031d" size-in-bits="64" id="26a90f95" />
  <pointer-type-def type-id="e0547743" size-in-bits="64" id="272e2087" />
  <pointer-type-def type-id="7bcc1d22" size-in-bits="64" id="2b909d5c" />
  <pointer-type-def type-id="563b5fe2" size-in-bits="64" id="2ccfd58b" />
  <pointer-type-def type-id="af489214" size-in-bits="64" id="2d3e379a" />
  <pointer-type-def type-id="245dd7ab" size-in-bits="64" id="2ea06d57" />
  <pointer-type-def type-id="9063f14c" size-in-bits="64" id="30e8b32e" />
  <pointer-type-def type-id="e4c9f122" size-in-bits="64" id="31e66f98" />
  <pointer-type-def type-id="973c9af1" size-in-bits="64" id="347368c0" />
  <pointer-type-def type-id="c09cfc5b" size-in-bits="64" id="3539cf5a" />
  <pointer-type-def type-id="a30728c4" size-in-bits="64" id="3715e5e6" />
  <pointer-type-def type-id="a5a3cb53" size-in-bits="64" id="39d94f7b" />
  <pointer-type-def type-id="3539cf5a" size-in-bits="64" id="3a018d50" />
  <pointer-type-def type-id="2499f3b4" size-in-bits="64" id="3c5a81ba" />
  <pointer-type-def type-id="cd32649f" size-in-bits="64" id="3d8db06c" />
  <pointer-type-def type-id="9d5cc093" size-in-bits="64" id="3f8e06f7" />
  <pointer-type-def type-id="4dbfebf1" size-in-bits="64" id="402049c1" />
  <pointer-type-def type-id="cd4f4ff6" size-in-bits="64" id="45fb4a18" />
  <pointer-type-def type-id="53a0f347" size-in-bits="64" id="4651d998" />
  <pointer-type-def type-id="49d7636b" size-in-bits="64" id="499fecfc" />
  <pointer-type-def type-id="bafeba78" size-in-bits="64" id="4c5f01d5" />
  <pointer-type-def type-id="18988cbf" size-in-bits="64" id="4d254e8f" />
  <pointer-type-def type-id="374b94c0" size-in-bits="64" id="4e7fbaaa" />
  <pointer-type-def type-id="5ac98359" size-in-bits="64" id="4e892818" />
  <pointer-type-def type-id="23b0908e" size-in-bits="64" id="4e97c3c8" />
  <pointer-type-def type-id="6c992f74" size-in-bits="64" id="532590fa" />
  <pointer-type-def type-id="f7df7dc4" size-in-bits="64" id="5378418d" />
  <pointer-type-def type-id="73e074dd" size-in-bits="64" id="55270e7e" />
  <pointer-type-def type-id="b2a56b36" size-in-bits="64" id="55c16f88" />
  <pointer-type-def type-id="0d736991" size-in-bits="64" id="563eabf4" />
  <pointer-type-def type-id="78e76f73" size-in-bits="64" id="5768a227" />
  <pointer-type-def type-id="809c4e75" size-in-bits="64" id="58ff3e89" />
  <pointer-type-def type-id="f9dfccf5" size-in-bits="64" id="5a3a76de" />
  <pointer-type-def type-id="9c313c2d" size-in-bits="64" id="5d6479ae" />
  <pointer-type-def type-id="d8a2bfea" size-in-bits="64" id="617c4e4c" />
  <pointer-type-def type-id="08aa4456" size-in-bits="64" id="63292120" />
  <pointer-type-def type-id="eaa32e2f" size-in-bits="64" id="63e171df" />
  <pointer-type-def type-id="4651d998" size-in-bits="64" id="64d9b336" />
  <pointer-type-def type-id="f16e117c" size-in-bits="64" id="66454a62" />
  <pointer-type-def type-id="efaf5cd5" size-in-bits="64" id="68bc7051" />
  <pointer-type-def type-id="1b6ccb17" size-in-bits="64" id="6943f107" />
  <pointer-type-def type-id="9c47e02f" size-in-bits="64" id="6ce39a2a" />
  <pointer-type-def type-id="6fa80c83" size-in-bits="64" id="6e8bee0b" />
  <pointer-type-def type-id="6fa80c84" size-in-bits="64" id="6e8bee0c" />
  <pointer-type-def type-id="fb53d6e1" size-in-bits="64" id="6ffb2191" />
  <pointer-type-def type-id="fe9dd0aa" size-in-bits="64" id="7063f734" />
  <pointer-type-def type-id="49eb7afc" size-in-bits="64" id="71742d46" />
  <pointer-type-def type-id="ff2d1b4e" size-in-bits="64" id="71a8e308" />
  <pointer-type-def type-id="95e97e5e" size-in-bits="64" id="7292109c" />
  <pointer-type-def type-id="78f79aae" size-in-bits="64" id="7463d5a8" />
  <pointer-type-def type-id="963c3ddf" size-in-bits="64" id="75d588af" />
  <pointer-type-def type-id="86d4df1f" size-in-bits="64" id="761b606f" />
  <pointer-type-def type-id="609191f2" size-in-bits="64" id="76794904" />
  <pointer-type-def type-id="b59d7dce" size-in-bits="64" id="78c01427" />
  <pointer-type-def type-id="20d61ee2" size-in-bits="64" id="791274d8" />
  <pointer-type-def type-id="7b92833e" size-in-bits="64" id="7a5936e0" />
  <pointer-type-def type-id="347368c0" size-in-bits="64" id="7bae285e" />
  <pointer-type-def type-id="80f4b756" size-in-bits="64" id="7d3cd834" />
  <pointer-type-def type-id="cb5f2772" size-in-bits="64" id="7ecaef88" />
  <pointer-type-def type-id="1015d46d" size-in-bits="64" id="8064a111" />
  <pointer-type-def type-id="9b45d938" size-in-bits="64" id="80f4b756" />
  <pointer-type-def type-id="0bb256bf" size-in-bits="64" id="812fabf3" />
  <pointer-type-def type-id="4a60f346" size-in-bits="64" id="829f3304" />
  <pointer-type-def type-id="c783e422" size-in-bits="64" id="86d4df1f" />
  <pointer-type-def type-id="5dd269e0" size-in-bits="64" id="892972c7" />
  <pointer-type-def type-id="0d9cf489" size-in-bits="64" id="8932a9a5" />
  <pointer-type-def type-id="8c146b49" size-in-bits="64" id="913bd1b6" />
  <pointer-type-def type-id="c1aa1592" size-in-bits="64" id="96c030a8" />
  <pointer-type-def type-id="30663c42" size-in-bits="64" id="98f117b8" />
  <pointer-type-def type-id="48a77a63" size-in-bits="64" id="9b6d3e27" />
  <pointer-type-def type-id="d2141ee9" size-in-bits="64" id="9f930c51" />
  <pointer-type-def type-id="3536dc4b" size-in-bits="64" id="9ff52467" />
  <pointer-type-def type-id="dae7e388" size-in-bits="64" id="a13dd1dd" />
  <pointer-type-def type-id="563eabf4" size-in-bits="64" id="a2a88e7a" />
  <pointer-type-def type-id="fb670fcb" size-in-bits="64" id="a43dff33" />
  <pointer-type-def type-id="1a604d28" size-in-bits="64" id="a473634a" />
  <pointer-type-def type-id="d6f84616" size-in-bits="64" id="a4d69074" />
  <pointer-type-def type-id="f3ce45f2" size-in-bits="64" id="a5b7f308" />
  <pointer-type-def type-id="b9930aae" size-in-bits="64" id="a6798dcc" />
  <pointer-type-def type-id="210846ed" size-in-bits="64" id="a728e481" />
  <pointer-type-def type-id="ccbeeda5" size-in-bits="64" id="a773ad08" />
  <pointer-type-def type-id="3a523ff3" size-in-bits="64" id="a87a829b" />
  <pointer-type-def type-id="52827aec" size-in-bits="64" id="a96745b2" />
  <pointer-type-def type-id="9f930c51" size-in-bits="64" id="af7ca5a1" />
  <pointer-type-def type-id="60d1dac4" size-in-bits="64" id="af92d415" />
  <pointer-type-def type-id="f3640fa0" size-in-bits="64" id="b084763e" />
  <pointer-type-def type-id="27651987" size-in-bits="64" id="b1276b57" />
  <pointer-type-def type-id="25f48dd8" size-in-bits="64" id="b1fb73f6" />
  <pointer-type-def type-id="2d3b8caf" size-in-bits="64" id="b434abeb" />
  <pointer-type-def type-id="24a708fa" size-in-bits="64" id="b75c8019" />
  <pointer-type-def type-id="c5c76c9c" size-in-bits="64" id="b7f9d8e6" />
  <pointer-type-def type-id="c0186f78" size-in-bits="64" id="b8773e16" />
  <pointer-type-def type-id="8ae10c30" size-in-bits="64" id="ba460cee" />
  <pointer-type-def type-id="c78a58b7" size-in-bits="64" id="bbc97f27" />
  <pointer-type-def type-id="d9881761" size-in-bits="64" id="bc3cab11" />
  <pointer-type-def type-id="caf877b6" size-in-bits="64" id="bd8da3b5" />
  <pointer-type-def type-id="591644ae" size-in-bits="64" id="c20ddbcc" />
  <pointer-type-def type-id="52ee0de6" size-in-bits="64" id="c2611ae9" />
  <pointer-type-def type-id="42a85eff" size-in-bits="64" id="c40d494f" />
  <pointer-type-def type-id="03b3d8da" size-in-bits="64" id="c41e81d0" />
  <pointer-type-def type-id="82d852e7" size-in-bits="64" id="c78a58b7" />
  <pointer-type-def type-id="4b3e930e" size-in-bits="64" id="c88f0160" />
  <pointer-type-def type-id="4767522f" size-in-bits="64" id="cc5abb3b" />
  <pointer-type-def type-id="4ab96a04" size-in-bits="64" id="cfe2266a" />
  <pointer-type-def type-id="5311d1b3" size-in-bits="64" id="cfe687d6" />
  <pointer-type-def type-id="51cd326d" size-in-bits="64" id="d3cca6b0" />
  <pointer-type-def type-id="3842f56e" size-in-bits="64" id="d5681a0c" />
  <pointer-type-def type-id="57b171e0" size-in-bits="64" id="d65620fe" />
  <pointer-type-def type-id="c894953d" size-in-bits="64" id="d8e6b335" />
  <pointer-type-def type-id="892972c7" size-in-bits="64" id="d93feb17" />
  <pointer-type-def type-id="99bab1f0" size-in-bits="64" id="dae5fa2e" />
  <pointer-type-def type-id="66dc0b46" size-in-bits="64" id="dcfdcb70" />
  <pointer-type-def type-id="44e13a82" size-in-bits="64" id="de046464" />
  <pointer-type-def type-id="0ffc329c" size-in-bits="64" id="e003d482" />
  <pointer-type-def type-id="3e6b0a5c" size-in-bits="64" id="e17f439e" />
  <pointer-type-def type-id="1d24f829" size-in-bits="64" id="e4326cb9" />
  <pointer-type-def type-id="01c91815" size-in-bits="64" id="e6134471" />
  <pointer-type-def type-id="48b5725f" size-in-bits="64" id="eaa32e2f" />
  <pointer-type-def type-id="b391b117" size-in-bits="64" id="eb5a0307" />
  <pointer-type-def type-id="070d6461" size-in-bits="64" id="ec0dcfbc" />
  <pointer-type-def type-id="2969c042" size-in-bits="64" id="ecca838f" />
  <pointer-type-def type-id="d0fa5dde" size-in-bits="64" id="ee21e71c" />
  <pointer-type-def type-id="6ace06fc" size-in-bits="64" id="f08def86" />
  <pointer-type-def type-id="ebe5bd4a" size-in-bits="64" id="f0bce5fc" />
  <pointer-type-def type-id="d64d703f" size-in-bits="64" id="f206b084" />
  <pointer-type-def type-id="09a5b5e3" size-in-bits="64" id="f8dd2b6b" />
  <pointer-type-def type-id="7896c89c" size-in-bits="64" id="fb5ec5be" />
  <pointer-type-def type-id="5a3a76de" size-in-bits="64" id="fe09421c" />
  <pointer-type-def type-id="878c7a04" size-in-bits="64" id="fe72a876" />
  <pointer-type-def type-id="37bedd86" size-in-bits="64" id="ff6083b8" />
  <pointer-type-def type-id="05a078e5" size-in-bits="64" id="ffb82b89" />
  <qualified-type-def type-id="b2fba2ca" const="yes" id="03b3d8da" />
  <qualified-type-def type-id="476f4f7c" const="yes" id="0a32452c" />
  <qualified-type-def type-id="d2503ba7" const="yes" id="1b6ccb17" />
  <qualified-type-def type-id="26ab0399" const="yes" id="1d24f829" />
  <qualified-type-def type-id="f7df7dc4" const="yes" id="2499f3b4" />
  <qualified-type-def type-id="0ffc329c" const="yes" id="27651987" />
  <qualified-type-def type-id="8d5af2f2" const="yes" id="30663c42" />
  <qualified-type-def type-id="6ffb2191" const="yes" id="3842f56e" />
  <qualified-type-def type-id="7e6fc523" const="yes" id="3a523ff3" />
  <qualified-type-def type-id="d1f351b6" const="yes" id="406d8a83" />
  <qualified-type-def type-id="e4ad010f" const="yes" id="42a85eff" />
  <qualified-type-def type-id="caf877b6" const="yes" id="4a60f346" />
  <qualified-type-def type-id="c894953d" const="yes" id="4ab96a04" />
  <qualified-type-def type-id="5ea207a1" const="yes" id="4dbfebf1" />
  <qualified-type-def type-id="8d9f893c" const="yes" id="52827aec" />
  <qualified-type-def type-id="9babed30" const="yes" id="57b171e0" />
  <qualified-type-def type-id="ed6ae1de" const="yes" id="591644ae" />
  <qualified-type-def type-id="60d1dac4" const="yes" id="6c992f74" />
  <qualified-type-def type-id="e5a31c92" const="yes" id="6fa80c83" />
  <qualified-type-def type-id="996f0ab3" const="yes" id="6fa80c84" />
  <qualified-type-def type-id="6d590c77" const="yes" id="82d852e7" />
  <qualified-type-def type-id="a577a220" const="yes" id="8ae10c30" />
  <qualified-type-def type-id="9c47e02f" const="yes" id="963c3ddf" />
  <qualified-type-def type-id="4259d220" const="yes" id="99bab1f0" />
  <qualified-type-def type-id="a84c031d" const="yes" id="9b45d938" />
  <qualified-type-def type-id="8ac95883" const="yes" id="a5a3cb53" />
  <qualified-type-def type-id="5b3e2c24" const="yes" id="af489214" />
  <qualified-type-def type-id="a96745b2" const="yes" id="b1e2f83d" />
  <qualified-type-def type-id="dd223de7" const="yes" id="b391b117" />
  <qualified-type-def type-id="8f92235e" const="yes" id="b9930aae" />
  <qualified-type-def type-id="80f4b756" const="yes" id="b99c00c9" />
  <qualified-type-def type-id="99bf3348" const="yes" id="c0186f78" />
  <qualified-type-def type-id="563b5fe2" const="yes" id="c1aa1592" />
  <qualified-type-def type-id="070d6461" const="yes" id="c8efc591" />
  <qualified-type-def type-id="26846ba2" const="yes" id="cb5f2772" />
  <qualified-type-def type-id="296c8fd5" const="yes" id="d0bfe545" />
  <qualified-type-def type-id="b59d7dce" const="yes" id="d0fa5dde" />
  <qualified-type-def type-id="16fcf186" const="yes" id="d6f84616" />
  <qualified-type-def type-id="0d736991" const="yes" id="d9881761" />
  <qualified-type-def type-id="5f1f4872" const="yes" id="e4c9f122" />
  <qualified-type-def type-id="66f3df9e" const="yes" id="ea67722e" />
  <qualified-type-def type-id="26d2e48c" const="yes" id="f16e117c" />
  <qualified-type-def type-id="cb524c10" const="yes" id="f3640fa0" />
  <qualified-type-def type-id="c783e422" const="yes" id="f3ce45f2" />
  <qualified-type-def type-id="973c9af1" const="yes" id="fb53d6e1" />
  <qualified-type-def type-id="12558f3b" const="yes" id="fb670fcb" />
  <type-decl name="bool" size-in-bits="8" id="c894953d" />
  <type-decl name="char" size-in-bits="8" id="a84c031d" />
  <type-decl name="double" size-in-bits="64" id="a0eb0f08" />
  <type-decl name="int" size-in-bits="32" id="95e97e5e" />
  <type-decl name="long int" size-in-bits="64" id="95e97e5f" />
  <type-decl name="unnamed-enum-underlying-type-32" is-anonymous="yes" size-in-bits="32" alignment-in-bits="32" id="9cac1fee" />
  <type-decl name="unsigned int" size-in-bits="32" id="f0981eec" />
  <type-decl name="unsigned long int" size-in-bits="64" id="f0981eeb" />
  <type-decl name="void" id="48b5725f" />
  <typedef-decl name="__int32_t" type-id="95e97e5e" id="33f57a65" />
  <typedef-decl name="__int64_t" type-id="95e97e5f" id="0c9942d2" />
  <typedef-decl name="__uint32_t" type-id="f0981eec" id="62f1140c" />
  <typedef-decl name="__uint64_t" type-id="f0981eeb" id="8910171f" />
  <typedef-decl name="int32_t" type-id="33f57a65" id="3ff5601b" />
  <typedef-decl name="int64_t" type-id="0c9942d2" id="9da381c4" />
  <typedef-decl name="rowtap_allocator" type-id="696fd3b0" id="d64d703f" />
  <typedef-decl name="rowtap_arrow_misfit" type-id="b980c3fa" id="7e6adfae" />
  <typedef-decl name="rowtap_arrow_options" type-id="0148daeb" id="8d5af2f2" />
  <typedef-decl name="rowtap_batch" type-id="5d1fe447" id="c783e422" />
  <typedef-decl name="rowtap_batch_watcher" type-id="c8083f97" id="8c146b49" />
  <typedef-decl name="rowtap_bound" type-id="636126df" id="ed6ae1de" />
  <typedef-decl name="rowtap_bytes" type-id="65f1e878" id="73e074dd" />
  <typedef-decl name="rowtap_capture" type-id="80991bfd" id="f7df7dc4" />
  <typedef-decl name="rowtap_chosen_table" type-id="0f5025ac" id="9c47e02f" />
  <typedef-decl name="rowtap_chunk" type-id="b67392f6" id="8ac95883" />
  <typedef-decl name="rowtap_collation_family" type-id="4097a146" id="24a708fa" />
  <typedef-decl name="rowtap_column" type-id="9478956b" id="26d2e48c" />
  <typedef-decl name="rowtap_comparator" type-id="46420fa5" id="caf877b6" />
  <typedef-decl name="rowtap_condition" type-id="e5a31c92" id="996f0ab3" />
  <typedef-decl name="rowtap_condition_kind" type-id="9e912bba" id="1d005376" />
  <typedef-decl name="rowtap_config" type-id="88dc9403" id="cb524c10" />
  <typedef-decl name="rowtap_debezium" type-id="5ab82dec" id="b1eddba3" />
  <typedef-decl name="rowtap_debezium_consumer" type-id="d5337532" id="bafeba78" />
  <typedef-decl name="rowtap_debezium_record" type-id="840baf58" id="5ea207a1" />
  <typedef-decl name="rowtap_driver" type-id="8d3499f3" id="99bf3348" />
  <typedef-decl name="rowtap_earlier_table" type-id="68c5309c" id="296c8fd5" />
  <typedef-decl name="rowtap_error" type-id="87b76ca5" id="a577a220" />
  <typedef-decl name="rowtap_event" type-id="97563c9b" id="563b5fe2" />
  <typedef-decl name="rowtap_finished_range" type-id="6796ce65" id="5f1f4872" />
  <typedef-decl name="rowtap_head" type-id="b36e116f" id="4259d220" />
  <typedef-decl name="rowtap_hooks" type-id="6e2775bf" id="16fcf186" />
  <typedef-decl name="rowtap_key_part" type-id="389cfe64" id="e4ad010f" />
  <typedef-decl name="rowtap_kinship" type-id="d3f75bf2" id="379ed896" />
  <typedef-decl name="rowtap_log_extent" type-id="950b867a" id="ccbeeda5" />
  <typedef-decl name="rowtap_log_status" type-id="990b2ae8" id="fc8224bb" />
  <typedef-decl name="rowtap_lookup_request" type-id="4ad19d79" id="26846ba2" />
  <typedef-decl name="rowtap_membership_test" type-id="137aab6a" id="49d7636b" />
  <typedef-decl name="rowtap_memory" type-id="de2d911a" id="44b60291" />
  <typedef-decl name="rowtap_memory_change" type-id="339dcd7b" id="66f3df9e" />
  <typedef-decl name="rowtap_net" type-id="17de5134" id="26ab0399" />
  <typedef-decl name="rowtap_net_change" type-id="260eb1b1" id="52ee0de6" />
  <typedef-decl name="rowtap_offset" type-id="68e36b9e" id="0d736991" />
  <typedef-decl name="rowtap_op" type-id="9e9e9a45" id="c5be2b31" />
  <typedef-decl name="rowtap_option" type-id="b4d76ed0" id="12558f3b" />
  <typedef-decl name="rowtap_option_kind" type-id="4006bb6a" id="4286c3ce" />
  <typedef-decl name="rowtap_option_role" type-id="aa7f0e28" id="a39a38b4" />
  <typedef-decl name="rowtap_order_request" type-id="1d668d3d" id="476f4f7c" />
  <typedef-decl name="rowtap_phase" type-id="2319d249" id="a1c828dd" />
  <typedef-decl name="rowtap_pipeline" type-id="213d61ef" id="5dd269e0" />
  <typedef-decl name="rowtap_point" type-id="ef0b2bfd" id="dae7e388" />
  <typedef-decl name="rowtap_position" type-id="5e0f56c6" id="070d6461" />
  <typedef-decl name="rowtap_range" type-id="6841084e" id="7e6fc523" />
  <typedef-decl name="rowtap_read_request" type-id="bbded657" id="8d9f893c" />
  <typedef-decl name="rowtap_record" type-id="4151ce80" id="5311d1b3" />
  <typedef-decl name="rowtap_record_kind" type-id="50c9093a" id="7a2ee876" />
  <typedef-decl name="rowtap_rename_visitor" type-id="a2adc91c" id="5ac98359" />
  <typedef-decl name="rowtap_replay" type-id="4f64e19d" id="c46e0601" />
  <typedef-decl name="rowtap_reporter" type-id="6790e3b5" id="54afd703" />
  <typedef-decl name="rowtap_row" type-id="bf1c797f" id="b18327aa" />
  <typedef-decl name="rowtap_schema" type-id="a3eb0502" id="973c9af1" />
  <typedef-decl name="rowtap_set_change" type-id="bb9b8000" id="dd223de7" />
  <typedef-decl name="rowtap_severity" type-id="2a4c150d" id="53784ca1" />
  <typedef-decl name="rowtap_sink" type-id="f805f95d" id="f4d862bd" />
  <typedef-decl name="rowtap_source" type-id="1738ac3c" id="c09cfc5b" />
  <typedef-decl name="rowtap_stats" type-id="f28b4870" id="5511502d" />
  <typedef-decl name="rowtap_status" type-id="bc70b64c" id="40326cd8" />
  <typedef-decl name="rowtap_step" type-id="39c8212b" id="5b3e2c24" />
  <typedef-decl name="rowtap_step_kind" type-id="127e601b" id="7590f4bf" />
  <typedef-decl name="rowtap_steps" type-id="4e0c7d88" id="f9dfccf5" />
  <typedef-decl name="rowtap_store" type-id="f1be951a" id="53a0f347" />
  <typedef-decl name="rowtap_store_mode" type-id="b40b33d7" id="a70d825b" />
  <typedef-decl name="rowtap_stored_scan" type-id="9003a206" id="6626e877" />
  <typedef-decl name="rowtap_table" type-id="e8c1465b" id="b2fba2ca" />
  <typedef-decl name="rowtap_table_progress" type-id="174fd0e7" id="9babed30" />
  <typedef-decl name="rowtap_table_stats" type-id="0ea403c7" id="2969c042" />
  <typedef-decl name="rowtap_table_visitor" type-id="1f0a188d" id="cd32649f" />
  <typedef-decl name="rowtap_target" type-id="55e30354" id="d2503ba7" />
  <typedef-decl name="rowtap_target_access" type-id="4b4acf6e" id="04a9d67a" />
  <typedef-decl name="rowtap_target_state" type-id="95da0782" id="51cd326d" />
  <typedef-decl name="rowtap_type" type-id="cc586cf2" id="6cb24406" />
  <typedef-decl name="rowtap_value" type-id="6bc7836e" id="6d590c77" />
  <typedef-decl name="rowtap_value_state" type-id="15cedf41" id="ccafb6bd" />
  <typedef-decl name="rowtap_watermark" type-id="b1d92cc5" id="60d1dac4" />
  <typedef-decl name="size_t" type-id="f0981eeb" id="b59d7dce" />
  <typedef-decl name="uint32_t" type-id="62f1140c" id="8f92235e" />
  <typedef-decl name="uint64_t" type-id="8910171f" id="9c313c2d" />
  <union-decl name="__anonymous_union__" size-in-bits="64" is-anonymous="yes" visibility="default" id="ac5ab595">
   <data-member access="public">
    <var-decl name="integer" type-id="9da381c4" visibility="default" />
   </data-member>
   <data-member access="public">
    <var-decl name="unsigned_integer" type-id="9c313c2d" visibility="default" />
   </data-member>
   <data-member access="public">
    <var-decl name="real" type-id="a0eb0f08" visibility="default" />
   </data-member>
  </union-decl>
 </abi-instr>
</abi-corpus>
