trigger Subset_Live_Trigger on Account (before insert) {
    for (Account record : Trigger.new) {
        if (record.Name != null && record.Name.startsWith('subset-probe-trigger')) {
            record.Description = 'The trigger ran.';
        }
    }
}
